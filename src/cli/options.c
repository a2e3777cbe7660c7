#include "cli/options.h"

char **uh_parse_arguments(const uh_usage *usage, char **arguments, GError **error)
{
    g_autofree char *program = g_strconcat("unhitch ", usage->command, nullptr);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_strict_posix(context, usage->operands_are_a_program);
    g_option_context_add_main_entries(context, usage->options, nullptr);

    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) refusal = nullptr;
    if (!g_option_context_parse_strv(context, &rest, &refusal)) {
        g_set_error(error, refusal->domain, refusal->code, "%s; see `%s --help`", refusal->message,
                    program);
        return nullptr;
    }
    /* GLib keeps the "--" if an operand after it starts with a dash. */
    return g_strdupv(rest + (g_strcmp0(rest[1], "--") == 0 ? 2 : 1));
}

GOptionEntry uh_parameter_option(const uh_parameter *parameter, gboolean *flag, char ***values)
{
    bool is_flag = parameter->type == UH_PARAMETER_FLAG;
    return (GOptionEntry){
        .long_name = parameter->name,
        .arg = is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
        .arg_data = is_flag ? (void *)flag : (void *)values,
        .description = parameter->help,
        .arg_description = parameter->placeholder,
    };
}

char **uh_parse_parameters(const uh_usage *usage, const uh_parameter *const *parameters,
                           char **arguments, uh_given *given, GError **error)
{
    gboolean flags[UH_MAX_PARAMETERS] = {};
    g_autoptr(GArray) options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    for (size_t i = 0; parameters[i]; i++) {
        g_assert(i < UH_MAX_PARAMETERS);
        GOptionEntry option = uh_parameter_option(parameters[i], &flags[i], &given->values[i]);
        g_array_append_val(options, option);
    }
    for (const GOptionEntry *option = usage->options; option->long_name; option++)
        g_array_append_vals(options, option, 1);

    uh_usage with_parameters = *usage;
    with_parameters.options = (const GOptionEntry *)options->data;
    g_auto(GStrv) operands = uh_parse_arguments(&with_parameters, arguments, error);
    given->request = uh_request_default();
    for (size_t i = 0; operands && parameters[i]; i++) {
        static const char *const raised[] = {"", nullptr};
        const char *const *values = flags[i] ? raised : (const char *const *)given->values[i];
        if (values && !uh_request_set(&given->request, parameters[i], values, error))
            return nullptr;
    }
    return g_steal_pointer(&operands);
}

bool uh_parse_request(const uh_usage *usage, const uh_parameter *const *parameters,
                      char **arguments, uh_given *given, GError **error)
{
    g_auto(GStrv) operands = uh_parse_parameters(usage, parameters, arguments, given, error);
    if (operands && g_strv_length(operands) == 1)
        given->path = g_strdup(operands[0]);
    else if (operands)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "%s needs one trace, or - for standard input; see `unhitch %s --help`",
                    usage->command, usage->command);
    return given->path != nullptr;
}

void uh_given_clear(uh_given *given)
{
    g_free(given->path);
    for (size_t i = 0; i < UH_MAX_PARAMETERS; i++)
        g_strfreev(given->values[i]);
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
    return nullptr;
}
