/* `unhitch record`: runs a program and writes its trace. */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/recording.h"
#include "cli/terminal.h"

static int run(char **arguments)
{
    g_auto(uh_recording) recording = {};
    g_autoptr(GArray) options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    uh_add_recording_options(options, &recording);
    uh_add_memory_options(options, &recording.memory);
    uh_usage usage = {uh_command_record.name, "-- PROGRAM [ARGUMENT...]", uh_command_record.summary,
                      (const GOptionEntry *)options->data, true};

    GError *error = nullptr;
    g_auto(GStrv) program = uh_parse_arguments(&usage, arguments, &error);
    if (!program)
        return uh_fail(error);
    if (!*program) {
        uh_say("record needs a program to run, as in `unhitch record -- ./game`");
        return UH_EXIT_BAD_INPUT;
    }
    return uh_record_program(&recording, program, nullptr);
}

const uh_command uh_command_record = {
    "record",
    "Run a program, and write the trace of it and of all that it starts",
    run,
};
