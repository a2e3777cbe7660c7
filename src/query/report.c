#include "query/report.h"

#include "reader/trace.h"

#include <math.h>

typedef struct possession {
    void *thing;
    GDestroyNotify release;
} possession;

uh_report *uh_report_new(void)
{
    uh_report *report = g_new0(uh_report, 1);
    report->warnings = g_ptr_array_new_with_free_func(g_free);
    report->possessions = g_array_new(FALSE, FALSE, sizeof(possession));
    report->texts = g_string_chunk_new(1 << 12);
    return report;
}

void uh_report_free(uh_report *report)
{
    g_ptr_array_unref(report->warnings);
    for (guint i = report->possessions->len; i-- > 0;) {
        const possession *p = &g_array_index(report->possessions, possession, i);
        p->release(p->thing);
    }
    g_array_unref(report->possessions);
    g_string_chunk_free(report->texts);
    g_free(report);
}

void *uh_report_keep(uh_report *report, void *thing, GDestroyNotify release)
{
    g_array_append_vals(report->possessions, &(possession){thing, release}, 1);
    return thing;
}

void *uh_report_alloc(uh_report *report, size_t size)
{
    return uh_report_keep(report, g_malloc0(size), g_free);
}

uh_rows uh_report_rows(uh_report *report, GArray *rows)
{
    uh_rows taken = uh_rows_over(rows->data, rows->len, g_array_get_element_size(rows));
    uh_report_keep(report, g_array_free(rows, FALSE), g_free);
    return taken;
}

const char *uh_report_text(uh_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(report->texts, text);
}

const char *uh_report_bytes(uh_report *report, uh_span bytes)
{
    g_autoptr(GString) text = g_string_sized_new(bytes.size);
    uh_append_valid(text, bytes);
    return g_string_chunk_insert_const(report->texts, text->str);
}

uh_value uh_report_value(uh_report *report, int64_t type, int64_t number, uh_span text)
{
    if (type == UH_VALUE_INTEGER || type == UH_VALUE_REAL)
        return (uh_value){(uh_value_type)type, .integer = number};
    return (uh_value){type == UH_VALUE_JSON ? UH_VALUE_JSON : UH_VALUE_TEXT,
                      .text = uh_report_bytes(report, text)};
}

void uh_report_warn(uh_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(report->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const uh_field *uh_report_fields(uh_report *report, const uh_field *fields)
{
    GArray *kept = g_array_new(TRUE, FALSE, sizeof(uh_field));
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (field->if_allocated && !report->has_allocations)
            continue;
        uh_field copy = *field;
        copy.fields = field->fields ? uh_report_fields(report, field->fields) : nullptr;
        g_array_append_val(kept, copy);
    }
    return uh_report_rows(report, kept).first;
}

const uh_field *uh_field_named(const uh_field *fields, const char *key)
{
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (field->key && strcmp(field->key, key) == 0)
            return field;
    }
    return nullptr;
}

const void *uh_field_value(const void *owner, const uh_field *field)
{
    const void *value = uh_field_in(owner, field);
    if (field->type == UH_FIELD_TEXT || field->type == UH_FIELD_PATH)
        return *(const void *const *)value;
    if (field->type == UH_FIELD_REAL)
        return isnan(*(const double *)value) ? nullptr : value;
    if (field->type == UH_FIELD_VALUE) {
        const uh_value *held = value;
        return held->type >= UH_VALUE_TEXT && !held->text ? nullptr : value;
    }
    if (field->type == UH_FIELD_GROUP && field->fields->type == UH_FIELD_TEXT)
        return *(const char *const *)uh_field_in(value, field->fields) ? value : nullptr;
    if (field->type == UH_FIELD_FLAG || field->fields)
        return value;
    return *(const int64_t *)value == UH_ABSENT ? nullptr : value;
}
