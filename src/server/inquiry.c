#include "server/inquiry.h"

typedef struct reading {
    uh_inquiry *inquiry;
    GError *error;
} reading;

static bool refuse(const char *name, const char *wanted, const char *value, GError **error)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s needs %s, not '%s'", name,
                wanted, value);
    return false;
}

static bool set_format(uh_inquiry *inquiry, const char *value, GError **error)
{
    bool csv = strcmp(value, "csv") == 0;
    inquiry->writer = csv ? uh_write_csv : uh_write_json;
    inquiry->type = csv ? "text/csv; charset=utf-8" : UH_JSON_TYPE;
    return csv || strcmp(value, "json") == 0 || refuse("format", "json or csv", value, error);
}

static const uh_parameter *parameter_named(const uh_query *query, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const uh_parameter *const *each = query->parameters; *each; each++) {
        if (strcmp((*each)->name, name) == 0)
            return *each;
        g_ptr_array_add(names, (gpointer)(*each)->name);
    }
    g_ptr_array_add(names, "format");
    uh_set_unknown_name(error, "parameter", name, names);
    return nullptr;
}

/* Returns all of the parameter's values so far, which end in NULL. */
static const char *const *add_value(uh_inquiry *inquiry, const uh_parameter *parameter,
                                    const char *value)
{
    GPtrArray *values = g_hash_table_lookup(inquiry->values, parameter);
    if (!values) {
        values = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(values, nullptr);
        g_hash_table_insert(inquiry->values, (gpointer)parameter, values);
    }
    g_ptr_array_insert(values, (gint)values->len - 1, g_strdup(value));
    return (const char *const *)values->pdata;
}

static bool set(uh_inquiry *inquiry, const char *name, const char *value, GError **error)
{
    if (strcmp(name, "soft") == 0) /* which only says how to send an error */
        return true;
    g_string_append_printf(inquiry->key, " %s %zu %s", name, strlen(value), value);
    if (strcmp(name, "format") == 0)
        return set_format(inquiry, value, error);

    const uh_parameter *parameter = parameter_named(inquiry->query, name, error);
    if (!parameter)
        return false;
    if (parameter->type == UH_PARAMETER_FLAG && strcmp(value, "1") != 0)
        return strcmp(value, "0") == 0 || refuse(name, "1 or 0", value, error);
    return uh_request_set(&inquiry->request, parameter, add_value(inquiry, parameter, value),
                          error);
}

static enum MHD_Result take(void *context, enum MHD_ValueKind kind [[maybe_unused]],
                            const char *name, size_t name_size, const char *value,
                            size_t value_size)
{
    reading *r = context;
    if (name_size == 0 && !value) /* as between two ampersands */
        return MHD_YES;

    /* In the form of a trace's texts, so that a name with a NUL in it is found. */
    g_autoptr(GString) valid_name = g_string_new(nullptr);
    g_autoptr(GString) valid_value = g_string_new(nullptr);
    uh_append_valid(valid_name, (uh_span){(const uint8_t *)name, name_size});
    uh_append_valid(valid_value, (uh_span){(const uint8_t *)value, value_size});
    return set(r->inquiry, valid_name->str, valid_value->str, &r->error) ? MHD_YES : MHD_NO;
}

uh_inquiry *uh_inquiry_read(const uh_query *query, uh_connection *connection, GError **error)
{
    g_autoptr(uh_inquiry) inquiry = g_new(uh_inquiry, 1);
    *inquiry = (uh_inquiry){
        .query = query,
        .request = uh_request_default(),
        .writer = uh_write_json,
        .type = UH_JSON_TYPE,
        .key = g_string_new(query->name),
        .values =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref),
    };
    reading r = {inquiry, nullptr};
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, take, &r);
    if (!r.error)
        return g_steal_pointer(&inquiry);
    g_propagate_error(error, r.error);
    return nullptr;
}

void uh_inquiry_free(uh_inquiry *inquiry)
{
    g_hash_table_unref(inquiry->values);
    g_string_free(inquiry->key, TRUE);
    g_free(inquiry);
}
