/* A flow and its steps as a row of a report. */
#ifndef UH_QUERY_FLOWS_FLOW_ROWS_H
#define UH_QUERY_FLOWS_FLOW_ROWS_H

#include "query/flows/flow_reader.h"
#include "query/report.h"

extern const uh_field uh_flow_fields[];

/* An empty array of uh_flow that drops their steps with them. The caller frees it. */
GArray *uh_flows_new(void);
void uh_flow_clear(gpointer flow);

/* Rows for such an array, which stays the caller's. The report owns them. */
uh_rows uh_flow_rows(uh_report *report, const uh_trace *trace, const GArray *flows);

#endif
