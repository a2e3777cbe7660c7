/* Printing a report on standard output, from the declaration of its fields. Main thread only. */
#ifndef UH_CLI_RENDER_H
#define UH_CLI_RENDER_H

#include "query/query.h"

#include <stdio.h>

/* `top` is the most rows to print of a table, or -1 for the format's default. */
typedef void uh_renderer(const uh_query *query, const uh_report *report, int64_t top);

uh_renderer uh_render_text, uh_render_json, uh_render_csv;

/* How many of a field's rows to print. */
static inline size_t uh_rows_to_print(const uh_field *field, const uh_rows *rows, int64_t top)
{
    bool cut = field->type == UH_FIELD_ROWS && top >= 0 && (uint64_t)top < rows->count;
    return cut ? (size_t)top : rows->count;
}

/* Writes the bytes to standard output and empties `out`, if there are many or this is the end. */
static inline void uh_emit(GString *out, bool end)
{
    if (end || out->len >= 1 << 16) {
        fwrite(out->str, 1, out->len, stdout);
        g_string_truncate(out, 0);
    }
}

#endif
