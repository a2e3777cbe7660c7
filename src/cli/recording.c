#include "cli/recording.h"

#include "cli/attachment.h"
#include "cli/destination.h"
#include "cli/terminal.h"
#include "collect/collect.h"
#include "query/units.h"

#include <sys/stat.h>

/* Larger blocks pack better, but an onlooker waits for each. */
constexpr int64_t FLUSH_NS = 200'000'000;
constexpr int64_t ONLOOKERS_FLUSH_NS = 50'000'000;

typedef struct take {
    uh_destination destination;
    const uh_onlooker *onlooker;
} take;

void uh_add_recording_options(GArray *options, uh_recording *recording)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &recording->output,
         "The trace to write; by default PROGRAM.unhitch or attached.unhitch, numbered if that "
         "exists",
         "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &recording->force, "Replace FILE if it exists", nullptr},
        {"label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &recording->labels,
         "Label the trace; may be repeated", "KEY=VALUE"},
    };
    g_array_append_vals(options, entries, G_N_ELEMENTS(entries));
}

void uh_add_attaching_options(GArray *options, uh_recording *recording)
{
    const GOptionEntry entries[] = {
        {"for", 0, 0, G_OPTION_ARG_FILENAME, &recording->duration,
         "Leave the program after this long, as in 10s", "TIME"},
        uh_token_option(&recording->contact),
    };
    g_array_append_vals(options, entries, G_N_ELEMENTS(entries));
}

void uh_recording_clear(uh_recording *recording)
{
    g_free(recording->output);
    g_strfreev(recording->labels);
    uh_memory_options_clear(&recording->memory);
    uh_contact_clear(&recording->contact);
    g_free(recording->duration);
}

/* The trace takes its name only now, so that a run that records nothing replaces nothing. */
static int on_connected(void *context)
{
    take *t = context;
    int error = uh_destination_publish(&t->destination);
    if (!error && t->onlooker)
        t->onlooker->published(t->onlooker->context, t->destination.draft.path);
    return error;
}

static void on_failed(void *context, int error)
{
    const take *t = context;
    uh_say("the recording has ended early, as it cannot write %s: %s; the program runs on",
           t->destination.draft.path, g_strerror(error));
}

static void on_remark(const char *text)
{
    uh_say("%s", text);
}

static char *default_path(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);
    return g_strconcat(name, ".unhitch", nullptr);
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
    g_autofree char *allocations =
        g_strdup_printf("%s allocation%s, ", uh_show_count(recorded->allocations).text,
                        uh_plural(recorded->allocations));
    uh_say("wrote %s: %s%s zone%s and %s frame%s in %s, %s", destination->draft.path,
           recorded->allocations ? allocations : "", uh_show_count(recorded->zones).text,
           uh_plural(recorded->zones), uh_show_count(recorded->frames).text,
           uh_plural(recorded->frames), uh_show_duration(recorded->duration_ns).text,
           uh_show_bytes(file.st_size).text);
    if (recorded->flawed)
        uh_say("warning: some events were lost or repaired; `unhitch info` says which");
}

static bool read_duration(const char *text, int64_t *ns, GError **error)
{
    *ns = 0;
    if (!text || (uh_parse_duration(text, nullptr, ns) && *ns > 0))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--for needs a time with a unit (ms, s, min, h), as in 10s, not '%s'", text);
    return false;
}

static int record(take *t, const uh_recording *recording, char **program)
{
    const uh_destination *destination = &t->destination;
    GError *error = nullptr;
    if (t->onlooker && !destination->draft.name) {
        uh_say("cannot view a trace that goes to %s, which is no file", destination->draft.path);
        return UH_EXIT_BAD_INPUT;
    }
    int64_t duration_ns;
    if (!add_labels(destination->writer, recording->labels, &error) ||
        !uh_memory_options_apply(&recording->memory, program, &error) ||
        !read_duration(recording->duration, &duration_ns, &error))
        return uh_fail(error);
    if (t->onlooker)
        t->onlooker->starting(t->onlooker->context);

    uh_collect_hooks hooks = {on_connected, on_failed, on_remark, t,
                              t->onlooker ? t->onlooker->intercom_fd : -1};
    uh_collect_result result;
    int64_t flush_ns = t->onlooker ? ONLOOKERS_FLUSH_NS : FLUSH_NS;
    bool has_run = program
                       ? uh_collect(program, destination->writer, flush_ns, &hooks, &result, &error)
                       : uh_attach(&recording->contact, duration_ns, destination->writer, &hooks,
                                   &result, &error);
    if (!has_run)
        return uh_fail(error);

    if (result.processes == 0 && result.refused > 0)
        uh_say("no trace was written");
    else if (result.processes == 0 && program)
        uh_say("no program connected, so no trace was written. Perhaps %s does not use unhitch.h, "
               "was built with UNHITCH_DISABLE, is setuid, or was started with a cleared "
               "environment or in a sandbox; there, set UNHITCH_OUTPUT=FILE instead",
               program[0]);
    else if (!uh_writer_error(destination->writer))
        sum_up(destination, &result.recorded);
    return result.exit_status;
}

int uh_record_program(const uh_recording *recording, char **program, const uh_onlooker *onlooker)
{
    const char *output = recording->output;
    g_autofree char *first_choice = default_path(program ? *program : "attached");
    uh_clash clash = !output            ? UH_CLASH_NUMBER
                     : recording->force ? UH_CLASH_REPLACE
                                        : UH_CLASH_FAIL;
    take t = {.onlooker = onlooker};
    int number = uh_destination_open(&t.destination, output ? output : first_choice, clash);
    int status = number ? uh_fail(uh_draft_error(&t.destination.draft, number))
                        : record(&t, recording, program);
    uh_destination_close(&t.destination);
    return status;
}
