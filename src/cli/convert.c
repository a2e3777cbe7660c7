/* `unhitch convert`: any readable trace, or a part of one, to a packed and indexed one of ours. */
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/terminal.h"

static bool fill(uh_destination *destination, const uh_given *given, GError **error)
{
    bool copied = uh_source_copy(given->path, &given->request, destination->writer, error);
    uh_progress_title(nullptr);
    int number =
        copied ? uh_destination_publish(destination) : uh_writer_error(destination->writer);
    if (number) {
        g_clear_error(error);
        *error = uh_draft_error(&destination->draft, number);
    }
    return copied && !number;
}

static bool convert(const uh_given *given, const char *output, bool force, GError **error)
{
    if (!output) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                            "convert needs -o FILE, the trace to write");
        return false;
    }
    uh_destination destination;
    int number =
        uh_destination_open(&destination, output, force ? UH_CLASH_REPLACE : UH_CLASH_FAIL);
    if (number)
        *error = uh_draft_error(&destination.draft, number);
    bool done = !number && fill(&destination, given, error);
    uh_destination_close(&destination);
    return done;
}

static int run(char **arguments)
{
    static const uh_parameter *const parameters[] = {&uh_parameter_from, &uh_parameter_to,
                                                     &uh_parameter_thread, nullptr};
    g_autofree char *output = nullptr;
    g_autofree char *format = nullptr;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The trace to write", "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace FILE if it exists", nullptr},
        uh_format_option(&format),
        {0},
    };
    uh_usage usage = {uh_command_convert.name, "TRACE -o FILE", uh_command_convert.summary, options,
                      false};

    GError *error = nullptr;
    g_auto(uh_given) given = {};
    bool understood = uh_parse_request(&usage, parameters, arguments, &given, &error);
    uh_renderer *render = understood ? uh_renderer_named(format, &error) : nullptr;
    if (!render || !convert(&given, output, force, &error))
        return uh_fail(error);

    /* What was written is read back and described, unless it went down a pipe. */
    if (!g_file_test(output, G_FILE_TEST_IS_REGULAR))
        return UH_EXIT_FINE;
    uh_request request = uh_request_default();
    return uh_print_report(&uh_query_info, output, &request, render);
}

const uh_command uh_command_convert = {
    "convert",
    "Write a trace of any supported format, or a part of it, as a .unhitch file",
    run,
};
