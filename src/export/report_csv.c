/* A report's main rows as CSV. */
#include "export/grid.h"
#include "export/report_writer.h"
#include "export/spelling.h"

typedef void text_appender(GString *out, const char *text);

static void append_cell(GString *out, const uh_field *field, const void *value,
                        text_appender *append)
{
    uh_field_type type = uh_unwrap(field->type, &value);
    if (type == UH_FIELD_TEXT || type == UH_FIELD_PATH) {
        size_t start = out->len;
        if (type == UH_FIELD_TEXT)
            append(out, value);
        else
            uh_append_path(out, value, append);
        uh_quote_csv(out, start);
    } else if (type == UH_FIELD_REAL) {
        uh_append_real(out, *(const double *)value);
    } else if (type == UH_FIELD_FLAG) {
        uh_append(out, *(const bool *)value ? "true" : "false");
    } else {
        uh_append_integer(out, *(const int64_t *)value);
    }
}

void uh_write_csv(const uh_query *query, const uh_report *report, int64_t top, uh_outlet *outlet)
{
    const uh_field *fields = uh_fields_of(query, report);
    const uh_field *table = report->main_rows ? uh_field_named(fields, report->main_rows) : nullptr;
    const void *content = table ? uh_field_value(report->answer, table) : report->answer;
    bool has_rows = table && table->type != UH_FIELD_GROUP;
    uh_rows single = uh_rows_over(content, content != nullptr, 0);
    const uh_rows *rows = has_rows ? uh_field_in(report->answer, table) : &single;
    size_t count = has_rows ? uh_rows_to_print(table, rows, top) : rows->count;
    const uh_field *columns = table ? table->fields : fields;
    uh_grid grid = uh_grid_of(columns, false, has_rows);
    if (grid.inner && grid.inner->if_allocated && !report->per_heap)
        grid = uh_grid_of(columns, false, false);
    text_appender *append = outlet->is_terminal ? uh_append_printable : uh_append_plain;

    for (size_t column = 0; column < grid.count; column++) {
        uh_append(outlet->text, grid.columns[column]->key);
        g_string_append_c(outlet->text, column + 1 < grid.count ? ',' : '\n');
    }
    for (size_t i = 0; i < count && uh_outlet_spill(outlet); i++) {
        GString *out = outlet->text;
        const void *row = uh_row_at(rows, i);
        for (size_t line = 0, lines = uh_grid_lines(&grid, row); line < lines; line++) {
            for (size_t column = 0; column < grid.count; column++) {
                const void *value = uh_grid_cell(&grid, row, line, column);
                if (value)
                    append_cell(out, grid.columns[column], value, append);
                g_string_append_c(out, column + 1 < grid.count ? ',' : '\n');
            }
        }
    }
}
