/* Putting flows together from their notes, in order of time and in bounded memory.
 *
 * A flow runs from a note that begins it, through the later ones of its name and id, to one that
 * ends it. Either end may be missing. */
#ifndef UH_QUERY_FLOWS_FLOW_READER_H
#define UH_QUERY_FLOWS_FLOW_READER_H

#include "query/flows/steps.h"

enum {
    UH_KEPT_STEPS = 1000,        /* of one flow: its first ones and its last */
    UH_MOST_OPEN_STEPS = 500000, /* of all flows that have not ended; then the oldest is given up */
};

typedef struct uh_flow {
    int64_t step_count;
    GArray *steps; /* uh_step; never empty. A visitor may take a reference. */
} uh_flow;

static inline const uh_step *uh_first_step(const uh_flow *flow)
{
    return &g_array_index(flow->steps, uh_step, 0);
}

static inline const uh_step *uh_last_step(const uh_flow *flow)
{
    return &g_array_index(flow->steps, uh_step, flow->steps->len - 1);
}

static inline int64_t uh_flow_length(const uh_flow *flow)
{
    return uh_last_step(flow)->time_ns - uh_first_step(flow)->time_ns;
}

static inline bool uh_flow_is_whole(const uh_flow *flow)
{
    return uh_first_step(flow)->phase == UH_FLOW_BEGINS &&
           uh_last_step(flow)->phase == UH_FLOW_ENDS;
}

/* Visits each flow, one at a time. Returns how many were given up for lack of room. */
typedef void uh_flow_visit(void *context, const uh_flow *flow);
int64_t uh_read_flows(const uh_flow_scope *scope, uh_flow_visit *visit, void *context);

#endif
