#include "cli/options.h"

char **uh_parse_arguments(const uh_usage *usage, char **arguments, GError **error)
{
    g_autofree char *program = g_strconcat("unhitch ", usage->command, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_strict_posix(context, usage->operands_are_a_program);
    g_option_context_add_main_entries(context, usage->options, NULL);

    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) refusal = NULL;
    if (!g_option_context_parse_strv(context, &rest, &refusal)) {
        g_set_error(error, refusal->domain, refusal->code, "%s; see `%s --help`", refusal->message,
                    program);
        return NULL;
    }
    /* GLib keeps the "--" if an operand after it starts with a dash. */
    return g_strdupv(rest + (g_strcmp0(rest[1], "--") == 0 ? 2 : 1));
}

bool uh_expect_one_trace(const uh_usage *usage, char **operands, GError **error)
{
    if (g_strv_length(operands) == 1)
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                "%s needs one trace, or - for standard input; see `unhitch %s --help`",
                usage->command, usage->command);
    return false;
}

GOptionEntry uh_format_option(char **value)
{
    return (GOptionEntry){
        "format", 0, 0, G_OPTION_ARG_FILENAME, value, "Print as text (the default), json or csv",
        "FORMAT"};
}

uh_renderer *uh_renderer_named(const char *name, GError **error)
{
    if (!name || strcmp(name, "text") == 0)
        return uh_render_text;
    if (strcmp(name, "json") == 0)
        return uh_render_json;
    if (strcmp(name, "csv") == 0)
        return uh_render_csv;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--format needs text, json or csv, not '%s'", name);
    return NULL;
}
