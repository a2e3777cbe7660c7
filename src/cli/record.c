/* `unhitch record`: runs a program and writes its trace. */
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "collect/collect.h"
#include "query/units.h"

#include <sys/stat.h>

/* The trace takes its name only now, so that a run that records nothing replaces nothing. */
static int on_connected(void *destination)
{
    return uh_destination_publish(destination);
}

static void on_failed(void *context, int error)
{
    const uh_destination *destination = context;
    uh_say("the recording has ended early, as it cannot write %s: %s; the program runs on",
           destination->draft.path, g_strerror(error));
}

static void on_remark(const char *text)
{
    uh_say("%s", text);
}

static char *default_path(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    return g_strconcat(name, ".unhitch", NULL);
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

static void sum_up(const uh_destination *destination, const uh_recorded *recorded)
{
    struct stat file;
    if (fstat(destination->draft.file.fd, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    uh_say("wrote %s: %s zone%s and %s frame%s in %s, %s", destination->draft.path,
           uh_show_count(recorded->zones).text, uh_plural(recorded->zones),
           uh_show_count(recorded->frames).text, uh_plural(recorded->frames),
           uh_show_duration(recorded->duration_ns).text, uh_show_bytes(file.st_size).text);
    if (recorded->flawed)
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

    if (result.processes == 0 && result.refused > 0)
        uh_say("no trace was written");
    else if (result.processes == 0)
        uh_say("no program connected, so no trace was written. Perhaps %s does not use unhitch.h, "
               "was built with UNHITCH_DISABLE, is setuid, or was started with a cleared "
               "environment or in a sandbox; there, set UNHITCH_OUTPUT=FILE instead",
               program[0]);
    else if (!uh_writer_error(destination->writer))
        sum_up(destination, &result.recorded);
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

    g_autofree char *first_choice = default_path(*program);
    uh_destination destination;
    uh_clash clash = !output ? UH_CLASH_NUMBER : force ? UH_CLASH_REPLACE : UH_CLASH_FAIL;
    int number = uh_destination_open(&destination, output ? output : first_choice, clash);
    int status = number ? uh_fail(uh_draft_error(&destination.draft, number))
                        : record(&destination, program, labels);
    uh_destination_close(&destination);
    return status;
}

const uh_command uh_command_record = {
    "record",
    "Run a program, and write the trace of it and of all that it starts",
    run,
};
