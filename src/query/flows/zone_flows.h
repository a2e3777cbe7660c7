/* The flows that pass through one zone, quickly enough for a tooltip. */
#ifndef UH_QUERY_FLOWS_ZONE_FLOWS_H
#define UH_QUERY_FLOWS_ZONE_FLOWS_H

#include "query/flows/flow_rows.h"

/* Rows of uh_flow_fields for the first few flows that have a step directly in a whole zone of a
 * track. Steps that are very far from it may be missing. The report owns the rows. */
uh_rows uh_flows_through(uh_report *report, uh_trace *trace, uint32_t track, const uh_zone *zone);

#endif
