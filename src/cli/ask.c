/* The command that each query is, made from its declaration. */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/terminal.h"

enum {
    MAX_PARAMETERS = 24
};

/* What the command line gave for each parameter of a query. */
typedef struct given {
    gboolean flags[MAX_PARAMETERS];
    char **values[MAX_PARAMETERS];
    char *format;
} given;

int uh_print_report(const uh_query *query, const char *path, const uh_request *request,
                    uh_renderer *render)
{
    GError *error = NULL;
    g_autoptr(uh_trace) trace = uh_source_open(path, query->zones_only, &error);
    g_autoptr(uh_report) report = trace ? uh_query_run(query, trace, request, &error) : NULL;
    uh_progress_title(NULL);
    if (!error)
        render(query, report, request->top);
    fflush(stdout);
    for (guint i = 0; report && i < report->warnings->len; i++)
        uh_say("warning: %s", (const char *)g_ptr_array_index(report->warnings, i));
    return error ? uh_fail(error) : UH_EXIT_FINE;
}

static void declare_options(const uh_query *query, given *g, GOptionEntry *options)
{
    size_t i = 0;
    for (; query->parameters[i]; i++) {
        const uh_parameter *parameter = query->parameters[i];
        bool is_flag = parameter->type == UH_PARAMETER_FLAG;
        g_assert(i < MAX_PARAMETERS);
        options[i] = (GOptionEntry){
            .long_name = parameter->name,
            .arg = is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = is_flag ? (void *)&g->flags[i] : (void *)&g->values[i],
            .description = parameter->help,
            .arg_description = parameter->placeholder,
        };
    }
    options[i] = uh_format_option(&g->format);
}

static bool fill_request(const uh_query *query, const given *g, uh_request *request, GError **error)
{
    static const char *const raised[] = {"", NULL};
    for (size_t i = 0; query->parameters[i]; i++) {
        const char *const *values = g->flags[i] ? raised : (const char *const *)g->values[i];
        if (values && !uh_request_set(request, query->parameters[i], values, error))
            return false;
    }
    return true;
}

int uh_ask(const uh_query *query, char **arguments)
{
    given g = {0};
    GOptionEntry options[MAX_PARAMETERS + 2] = {0};
    declare_options(query, &g, options);
    uh_usage usage = {query->name, "TRACE", query->summary, options, false};

    GError *error = NULL;
    uh_request request = uh_request_default();
    g_auto(GStrv) operands = uh_parse_arguments(&usage, arguments, &error);
    bool understood = operands && uh_expect_one_trace(&usage, operands, &error) &&
                      fill_request(query, &g, &request, &error);
    uh_renderer *render = understood ? uh_renderer_named(g.format, &error) : NULL;
    int status = render ? uh_print_report(query, operands[0], &request, render) : uh_fail(error);

    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        g_strfreev(g.values[i]);
    g_free(g.format);
    return status;
}
