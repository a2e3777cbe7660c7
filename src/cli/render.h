/* Printing a report on standard output, from the declaration of its fields. Main thread only. */
#ifndef UH_CLI_RENDER_H
#define UH_CLI_RENDER_H

#include "export/report_writer.h"

/* `top` is the most rows to print of a table, or -1 for the format's default. */
typedef void uh_renderer(const uh_query *query, const uh_report *report, int64_t top);

uh_renderer uh_render_text, uh_render_json, uh_render_csv;

#endif
