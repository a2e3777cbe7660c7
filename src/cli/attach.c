/* `unhitch attach`: joins a program that listens, and writes its trace. */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/recording.h"
#include "cli/terminal.h"

static int run(char **arguments)
{
    g_auto(uh_recording) recording = {};
    g_autoptr(GArray) options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    uh_add_recording_options(options, &recording);
    uh_add_attaching_options(options, &recording);
    uh_usage usage = {uh_command_attach.name, "[ADDRESS]", uh_command_attach.summary,
                      (const GOptionEntry *)options->data, false};

    GError *error = nullptr;
    g_auto(GStrv) operands = uh_parse_arguments(&usage, arguments, &error);
    if (!operands || !uh_contact_complete(&recording.contact, operands, &error))
        return uh_fail(error);
    return uh_record_program(&recording, nullptr, nullptr);
}

const uh_command uh_command_attach = {
    "attach",
    "Join a running program that has UNHITCH_LISTEN set, and write its trace",
    run,
};
