/* `unhitch record`: runs a program and writes its trace. */
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "collect/collect.h"
#include "query/caveats.h"
#include "query/units.h"

#include <limits.h>

/* The trace takes its name only now, so that a run that records nothing replaces nothing. */
static int on_connected(void *destination)
{
    return uh_destination_publish(destination);
}

static void on_failed(void *context, int error)
{
    const uh_destination *destination = context;
    uh_say("the recording has ended early, as it cannot write %s: %s; the program runs on",
           destination->path, g_strerror(error));
}

static void on_remark(const char *text)
{
    uh_say("%s", text);
}

/* The program's name, in the present folder, with a number if that is taken. */
static char *default_path(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *first_choice = g_strconcat(name, ".unhitch", NULL);
    char path[PATH_MAX];
    for (unsigned number = 1; uh_numbered_path(path, sizeof path, first_choice, number); number++) {
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            break;
    }
    return g_strdup(path);
}

static bool add_labels(uh_writer *writer, char **labels, GError **error)
{
    for (char **label = labels; label && *label; label++) {
        size_t key_size = strcspn(*label, "=");
        if (key_size == 0 || !(*label)[key_size]) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "--label needs KEY=VALUE, not '%s'", *label);
            return false;
        }
        struct uh_label_record record = {{(const uint8_t *)*label, key_size},
                                         uh_text(*label + key_size + 1)};
        uh_writer_define(writer, &(uh_record){UH_RECORD_LABEL, .label = record});
    }
    return true;
}

static void sum_up(const char *path)
{
    g_autoptr(uh_trace) trace =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? uh_source_open(path, true, NULL) : NULL;
    if (!trace)
        return;
    int64_t zones = 0;
    int64_t frames = 0;
    for (guint i = 0; i < trace->contents.blocks->len; i++) {
        zones += g_array_index(trace->contents.blocks, uh_block, i).zones;
        frames += g_array_index(trace->contents.blocks, uh_block, i).frames;
    }
    uh_say("wrote %s: %s zone%s and %s frame%s in %s, %s", path, uh_show_count(zones).text,
           uh_plural(zones), uh_show_count(frames).text, uh_plural(frames),
           uh_show_duration(trace->duration_ns).text, uh_show_bytes((int64_t)trace->size).text);
    if (trace->gaps->len > 0 || uh_anomaly_total(trace) > 0)
        uh_say("warning: some events were lost or repaired; `unhitch info` says which");
}

static int record(uh_destination *destination, char **program, char **labels)
{
    GError *error = NULL;
    uh_collect_hooks hooks = {on_connected, on_failed, on_remark, destination};
    uh_collect_result result;
    if (!add_labels(destination->writer, labels, &error) ||
        !uh_collect(program, destination->writer, &hooks, &result, &error))
        return uh_fail(error);

    if (result.processes == 0)
        uh_say("no program connected, so no trace was written. Perhaps %s does not use unhitch.h, "
               "was built with UNHITCH_DISABLE, is setuid, or was started with a cleared "
               "environment or in a sandbox; there, set UNHITCH_OUTPUT=FILE instead",
               program[0]);
    else if (!destination->draft)
        sum_up(destination->path);
    return result.exit_status;
}

static int run(char **arguments)
{
    g_autofree char *output = NULL;
    g_auto(GStrv) labels = NULL;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The trace to write; by default PROGRAM.unhitch, numbered if that exists", "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace FILE if it exists", NULL},
        {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &labels, "Label the trace; may be repeated",
         "KEY=VALUE"},
        {0},
    };
    uh_usage usage = {uh_command_record.name, "-- PROGRAM [ARGUMENT...]", uh_command_record.summary,
                      options, true};

    GError *error = NULL;
    g_auto(GStrv) program = uh_parse_arguments(&usage, arguments, &error);
    if (!program)
        return uh_fail(error);
    if (!*program) {
        uh_say("record needs a program to run, as in `unhitch record -- ./game`");
        return UH_EXIT_BAD_INPUT;
    }
    if (!output)
        output = default_path(*program);

    uh_destination destination;
    int number = uh_destination_open(&destination, output, force);
    int status = number ? uh_fail(uh_destination_error(&destination, number))
                        : record(&destination, program, labels);
    uh_destination_close(&destination);
    return status;
}

const uh_command uh_command_record = {
    "record",
    "Run a program, and write the trace of it and of all that it starts",
    run,
};
