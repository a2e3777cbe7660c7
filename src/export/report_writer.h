/* Writing a report for programs to read, from the declaration of its fields. */
#ifndef UH_EXPORT_REPORT_WRITER_H
#define UH_EXPORT_REPORT_WRITER_H

#include "export/outlet.h"
#include "query/query.h"

/* `top` is the most rows to write of a table, or -1 for all. Rows are streamed, as they may be
 * millions, and no more are made once the outlet has failed. The caller finishes the outlet. */
typedef void uh_report_writer(const uh_query *query, const uh_report *report, int64_t top,
                              uh_outlet *outlet);

uh_report_writer uh_write_json, uh_write_csv;

/* How many of a field's rows to show. */
static inline size_t uh_rows_to_print(const uh_field *field, const uh_rows *rows, int64_t top)
{
    bool cut = field->type == UH_FIELD_ROWS && top >= 0 && (uint64_t)top < rows->count;
    return cut ? (size_t)top : rows->count;
}

#endif
