#include "query/report.h"

uh_report *uh_report_new(void)
{
    uh_report *report = g_new0(uh_report, 1);
    report->warnings = g_ptr_array_new_with_free_func(g_free);
    report->memory = g_ptr_array_new_with_free_func(g_free);
    report->texts = g_string_chunk_new(1 << 12);
    return report;
}

void uh_report_free(uh_report *report)
{
    g_ptr_array_unref(report->warnings);
    g_ptr_array_unref(report->memory);
    g_string_chunk_free(report->texts);
    g_free(report);
}

void *uh_report_alloc(uh_report *report, size_t size)
{
    void *memory = g_malloc0(size);
    g_ptr_array_add(report->memory, memory);
    return memory;
}

uh_rows uh_report_rows(uh_report *report, GArray *rows)
{
    uh_rows taken = {rows->data, rows->len, g_array_get_element_size(rows)};
    g_ptr_array_add(report->memory, g_array_free(rows, FALSE));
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

void uh_report_warn(uh_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(report->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

const uh_field *uh_field_named(const uh_field *fields, const char *key)
{
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (field->key && strcmp(field->key, key) == 0)
            return field;
    }
    return NULL;
}

const void *uh_field_value(const void *owner, const uh_field *field)
{
    const void *value = uh_field_in(owner, field);
    if (field->type == UH_FIELD_TEXT || field->type == UH_FIELD_PATH)
        return *(const void *const *)value;
    if (field->type == UH_FIELD_FLAG || field->fields)
        return value;
    return *(const int64_t *)value == UH_ABSENT ? NULL : value;
}
