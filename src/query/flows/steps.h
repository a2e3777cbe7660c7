/* The notes of flows on all tracks, in order of time. It holds about one block of each track.
 *
 * A coarse clock gives notes the same time. Of those, beginnings come first and ends last. */
#ifndef UH_QUERY_FLOWS_STEPS_H
#define UH_QUERY_FLOWS_STEPS_H

#include "reader/scan.h"

typedef struct uh_flow_key {
    const char *name; /* the trace's own text */
    uint64_t id;
} uh_flow_key;

typedef struct uh_step {
    uh_flow_key key;
    int64_t time_ns;
    uh_flow_phase phase;
    uint32_t flow_site;
    uint32_t track;
    uint32_t site; /* this and the rest are of the zone around it; UH_NO_ZONE if there is none */
    uint32_t depth;
    int64_t start_ns;
} uh_step;

/* Which notes to read. */
typedef struct uh_flow_scope {
    const uh_selection *selection;
    bool (*wants)(const void *context, uh_flow_key key);
    const void *context;
} uh_flow_scope;

/* The blocks that have notes of flows in a window, on all tracks. The caller frees them. */
uh_selection uh_select_flows(uh_trace *trace, uh_window window);

/* Their size in the file. */
uint64_t uh_selected_bytes(const uh_selection *selection);

/* Steps are visited one at a time, and last only for the call. */
typedef void uh_step_visit(void *context, const uh_step *step);
void uh_read_steps(const uh_flow_scope *scope, uh_step_visit *visit, void *context);

#endif
