/* A report as one JSON object, with a line for each row. It is streamed, as rows may be millions.
 */
#include "cli/grid.h"
#include "cli/output.h"
#include "cli/render.h"

#include <jansson.h>
#include <math.h>

static int append_chunk(const char *chunk, size_t size, void *out)
{
    g_string_append_len(out, chunk, (gssize)size);
    return 0;
}

/* In ASCII, so that no character in it means anything to a terminal. */
static void append_text(GString *out, const char *text)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    uh_append_plain(plain, text);
    json_t *string = json_stringn(plain->str, plain->len);
    json_dump_callback(string ? string : json_null(), append_chunk, out,
                       JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(string);
}

static void append_texts(GString *out, const char *const *texts, size_t count)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            g_string_append(out, ", ");
        append_text(out, texts[i]);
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
            g_string_append(out, i > 0 ? ",\n    " : "\n    ");
        else if (i > 0)
            g_string_append(out, ", ");
        append_object(out, field->fields, uh_row_at(rows, i), top);
        uh_emit(out, false);
    }
    g_string_append(out, outermost && count > 0 ? "\n  ]" : "]");
}

static void append_members(GString *out, const uh_field *fields, const void *owner, int64_t top,
                           bool outermost)
{
    const char *separator = outermost ? "\n  \"" : "\"";
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (!field->key)
            continue;
        g_string_append(out, separator);
        g_string_append(out, field->key);
        g_string_append(out, "\": ");
        separator = outermost ? ",\n  \"" : ", \"";

        const void *value = uh_field_value(owner, field);
        uh_field_type type = uh_unwrap(field->type, &value);
        if (!value || (type == UH_FIELD_REAL && !isfinite(*(const double *)value)))
            g_string_append(out, "null");
        else if (type == UH_FIELD_REAL)
            uh_append_real(out, *(const double *)value);
        else if (type == UH_FIELD_FLAG)
            g_string_append(out, *(const bool *)value ? "true" : "false");
        else if (type == UH_FIELD_TEXT)
            append_text(out, value);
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
    g_string_append(out, ",\n  \"warnings\": ");
    append_texts(out, (const char *const *)report->warnings->pdata, report->warnings->len);
    g_string_append(out, "\n}\n");
    uh_emit(out, true);
}
