/* The command that each query is, made from its declaration. */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/terminal.h"

void uh_say_warnings(const uh_report *report)
{
    for (guint i = 0; report && i < report->warnings->len; i++)
        uh_say("warning: %s", (const char *)g_ptr_array_index(report->warnings, i));
}

int uh_print_report(const uh_query *query, const char *path, const uh_request *request,
                    uh_renderer *render)
{
    GError *error = nullptr;
    g_autoptr(uh_trace) trace = uh_source_open(path, query->zones_only, &error);
    g_autoptr(uh_report) report = trace ? uh_query_run(query, trace, request, &error) : nullptr;
    uh_progress_title(nullptr);
    if (!error)
        render(query, report, request->top);
    fflush(stdout);
    uh_say_warnings(report);
    return error ? uh_fail(error) : UH_EXIT_FINE;
}

int uh_ask(const uh_query *query, char **arguments)
{
    g_autofree char *format = nullptr;
    const GOptionEntry options[] = {uh_format_option(&format), {0}};
    uh_usage usage = {query->name, "TRACE", query->summary, options, false};

    GError *error = nullptr;
    g_auto(uh_given) given = {};
    bool understood = uh_parse_request(&usage, query->parameters, arguments, &given, &error);
    uh_renderer *render = understood ? uh_renderer_named(format, &error) : nullptr;
    return render ? uh_print_report(query, given.path, &given.request, render) : uh_fail(error);
}
