/* `unhitch export`: a trace, or a part of one, in another tool's format. */
#include "export/export.h"
#include "cli/commands.h"
#include "cli/draft.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "query/memory/stack_tree.h"

#include <unistd.h>

#define GZIP_ENDING ".gz"

static const uh_exporter *choose_exporter(const char *name, const char *path, GError **error)
{
    g_autofree char *plain_path = g_ascii_strdown(path, -1);
    if (g_str_has_suffix(plain_path, GZIP_ENDING))
        *strrchr(plain_path, '.') = '\0';
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) choices = g_string_new(nullptr);
    for (const uh_exporter *const *each = uh_exporters; *each; each++) {
        const char *ending = (*each)->ending;
        if (name ? strcmp(name, (*each)->name) == 0
                 : ending && g_str_has_suffix(plain_path, ending))
            return *each;
        g_ptr_array_add(names, (gpointer)(*each)->name);
        if (ending)
            g_string_append_printf(choices, "%s%s (%s)", choices->len ? ", " : "", (*each)->name,
                                   ending);
    }
    if (name)
        uh_set_unknown_name(error, "format", name, names);
    else
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "export needs --as FORMAT, or -o FILE with the ending of one: %s",
                    choices->str);
    return nullptr;
}

/* Returns the errno value of a failure to write, or 0. */
static int export_to(int fd, bool gzip, const uh_exporter *exporter, const uh_given *given,
                     GError **error)
{
    g_autoptr(uh_trace) trace = uh_source_open(given->path, exporter->zones_only, error);
    if (!trace)
        return 0;
    uh_file_sink file;
    uh_outlet outlet;
    uh_outlet_init(&outlet, uh_file_sink_over(&file, fd), gzip, isatty(fd));
    uh_progress_title(outlet.is_terminal ? nullptr : "exporting");
    g_autoptr(uh_report) report = uh_export(exporter, trace, &given->request, &outlet, error);
    int number = *error ? 0 : uh_outlet_finish(&outlet);
    uh_progress_title(nullptr);
    uh_say_warnings(report);
    uh_outlet_clear(&outlet);
    return number;
}

static void export_to_file(const char *path, bool force, const uh_exporter *exporter,
                           const uh_given *given, GError **error)
{
    g_autofree char *lower_case = g_ascii_strdown(path, -1);
    uh_draft draft;
    int number = uh_draft_open(&draft, path, force ? UH_CLASH_REPLACE : UH_CLASH_FAIL);
    if (!number)
        number = export_to(draft.file.fd, g_str_has_suffix(lower_case, GZIP_ENDING), exporter,
                           given, error);
    if (!number && !*error)
        number = uh_draft_publish(&draft);
    if (number)
        *error = uh_draft_error(&draft, number);
    uh_draft_close(&draft);
}

static void export_to_standard_output(const uh_exporter *exporter, const uh_given *given,
                                      GError **error)
{
    int number = export_to(STDOUT_FILENO, false, exporter, given, error);
    if (number)
        g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(number),
                    "cannot write to standard output: %s", g_strerror(number));
}

static int run(char **arguments)
{
    static const uh_parameter *const parameters[] = {&uh_parameter_from,
                                                     &uh_parameter_to,
                                                     &uh_parameter_thread,
                                                     &uh_parameter_gpu,
                                                     &uh_parameter_async,
                                                     &uh_parameter_measure,
                                                     &uh_parameter_frames_by,
                                                     &uh_parameter_filter,
                                                     &uh_parameter_zones,
                                                     &uh_parameter_shorter,
                                                     nullptr};
    g_autofree char *format = nullptr;
    g_autofree char *output = nullptr;
    gboolean force = FALSE;
    const GOptionEntry options[] = {
        {"as", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "Write chrome, folded, folded-memory or csv; by default, what the ending of FILE says",
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write here, not to standard output; gzipped if it ends in " GZIP_ENDING, "FILE"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace FILE if it exists", nullptr},
        {0},
    };
    uh_usage usage = {uh_command_export.name, "TRACE", uh_command_export.summary, options, false};

    GError *error = nullptr;
    g_auto(uh_given) given = {};
    if (!uh_parse_request(&usage, parameters, arguments, &given, &error))
        return uh_fail(error);
    const char *path = output ? output : "-";
    const uh_exporter *exporter = choose_exporter(format, path, &error);
    if (exporter && uh_request_weighs_memory(&given.request) &&
        !g_str_has_prefix(exporter->name, "folded"))
        g_set_error(
            &error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
            "--measure, --by, --filter, --zones and --shorter are for folded-memory, not %s",
            exporter->name);
    else if (exporter && strcmp(path, "-") == 0)
        export_to_standard_output(exporter, &given, &error);
    else if (exporter)
        export_to_file(path, force, exporter, &given, &error);
    return error ? uh_fail(error) : UH_EXIT_FINE;
}

const uh_command uh_command_export = {
    "export",
    "Write a trace, or a part of it, as Chrome JSON, folded stacks or CSV",
    run,
};
