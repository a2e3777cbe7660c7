/* A report as one JSON object, with a line for each row. */
#include "export/grid.h"
#include "export/report_writer.h"
#include "export/spelling.h"

#include <math.h>

static void append_texts(GString *out, const char *const *texts, size_t count)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            uh_append(out, ", ");
        uh_append_json(out, texts[i]);
    }
    g_string_append_c(out, ']');
}

static void append_members(uh_outlet *out, const uh_field *fields, const void *owner, int64_t top,
                           bool outermost);

static void append_object(uh_outlet *out, const uh_field *fields, const void *owner, int64_t top)
{
    g_string_append_c(out->text, '{');
    append_members(out, fields, owner, top, false);
    g_string_append_c(out->text, '}');
}

static void append_rows(uh_outlet *out, const uh_field *field, const uh_rows *rows, int64_t top,
                        bool outermost)
{
    size_t count = uh_rows_to_print(field, rows, top);
    g_string_append_c(out->text, '[');
    for (size_t i = 0; i < count && uh_outlet_spill(out); i++) {
        if (outermost)
            uh_append(out->text, i > 0 ? ",\n    " : "\n    ");
        else if (i > 0)
            uh_append(out->text, ", ");
        append_object(out, field->fields, uh_row_at(rows, i), top);
    }
    uh_append(out->text, outermost && count > 0 ? "\n  ]" : "]");
}

static void append_members(uh_outlet *out, const uh_field *fields, const void *owner, int64_t top,
                           bool outermost)
{
    const char *separator = outermost ? "\n  \"" : "\"";
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (!field->key)
            continue;
        uh_append(out->text, separator);
        uh_append(out->text, field->key);
        uh_append(out->text, "\": ");
        separator = outermost ? ",\n  \"" : ", \"";

        const void *value = uh_field_value(owner, field);
        uh_field_type type = uh_unwrap(field->type, &value);
        if (!value || (type == UH_FIELD_REAL && !isfinite(*(const double *)value)))
            uh_append(out->text, "null");
        else if (type == UH_FIELD_REAL)
            uh_append_real(out->text, *(const double *)value);
        else if (type == UH_FIELD_FLAG)
            uh_append(out->text, *(const bool *)value ? "true" : "false");
        else if (type == UH_FIELD_TEXT)
            uh_append_json(out->text, value);
        else if (type == UH_FIELD_PATH)
            append_texts(out->text, value, g_strv_length((char **)value));
        else if (type == UH_FIELD_GROUP)
            append_object(out, field->fields, value, top);
        else if (field->fields)
            append_rows(out, field, value, top, outermost);
        else
            uh_append_integer(out->text, *(const int64_t *)value);
    }
}

void uh_write_json(const uh_query *query, const uh_report *report, int64_t top, uh_outlet *out)
{
    g_string_append_c(out->text, '{');
    append_members(out, uh_fields_of(query, report), report->answer, top, true);
    uh_append(out->text, ",\n  \"warnings\": ");
    append_texts(out->text, (const char *const *)report->warnings->pdata, report->warnings->len);
    uh_append(out->text, "\n}\n");
}
