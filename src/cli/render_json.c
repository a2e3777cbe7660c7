/* A report as one JSON object, with a line for each row. It is streamed, as rows may be millions.
 */
#include "cli/grid.h"
#include "cli/render.h"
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

static void append_members(GString *out, const uh_field *fields, const void *owner, int64_t top,
                           bool outermost);

static void append_object(GString *out, const uh_field *fields, const void *owner, int64_t top)
{
    g_string_append_c(out, '{');
    append_members(out, fields, owner, top, false);
    g_string_append_c(out, '}');
}

static void append_rows(GString *out, const uh_field *field, const uh_rows *rows, int64_t top,
                        bool outermost)
{
    size_t count = uh_rows_to_print(field, rows, top);
    g_string_append_c(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (outermost)
            uh_append(out, i > 0 ? ",\n    " : "\n    ");
        else if (i > 0)
            uh_append(out, ", ");
        append_object(out, field->fields, uh_row_at(rows, i), top);
        uh_emit(out, false);
    }
    uh_append(out, outermost && count > 0 ? "\n  ]" : "]");
}

static void append_members(GString *out, const uh_field *fields, const void *owner, int64_t top,
                           bool outermost)
{
    const char *separator = outermost ? "\n  \"" : "\"";
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (!field->key)
            continue;
        uh_append(out, separator);
        uh_append(out, field->key);
        uh_append(out, "\": ");
        separator = outermost ? ",\n  \"" : ", \"";

        const void *value = uh_field_value(owner, field);
        uh_field_type type = uh_unwrap(field->type, &value);
        if (!value || (type == UH_FIELD_REAL && !isfinite(*(const double *)value)))
            uh_append(out, "null");
        else if (type == UH_FIELD_REAL)
            uh_append_real(out, *(const double *)value);
        else if (type == UH_FIELD_FLAG)
            uh_append(out, *(const bool *)value ? "true" : "false");
        else if (type == UH_FIELD_TEXT)
            uh_append_json(out, value);
        else if (type == UH_FIELD_PATH)
            append_texts(out, value, g_strv_length((char **)value));
        else if (type == UH_FIELD_GROUP)
            append_object(out, field->fields, value, top);
        else if (field->fields)
            append_rows(out, field, value, top, outermost);
        else
            uh_append_integer(out, *(const int64_t *)value);
    }
}

void uh_render_json(const uh_query *query, const uh_report *report, int64_t top)
{
    g_autoptr(GString) out = g_string_new("{");
    append_members(out, query->fields, report->answer, top, true);
    uh_append(out, ",\n  \"warnings\": ");
    append_texts(out, (const char *const *)report->warnings->pdata, report->warnings->len);
    uh_append(out, "\n}\n");
    uh_emit(out, true);
}
