/* Putting flows together from their notes, in order of time and in bounded memory.
 *
 * A flow runs from a note that begins it, through the later ones of its name and id, to one that
 * ends it. Either end may be missing. One thread uses a reader. */
#ifndef UH_QUERY_FLOWS_FLOW_READER_H
#define UH_QUERY_FLOWS_FLOW_READER_H

#include "reader/scan.h"

enum {
    UH_KEPT_STEPS = 1000,        /* of one flow: its first ones and its last */
    UH_MOST_OPEN_STEPS = 500000, /* of all flows that have not ended; then the oldest is given up */
};

typedef struct uh_flow_key {
    const char *name; /* the trace's own text */
    uint64_t id;
} uh_flow_key;

typedef struct uh_step {
    int64_t time_ns;
    uh_flow_phase phase;
    uint32_t track;
    uint32_t site; /* this and the rest are of the zone around it; UH_NO_ZONE if there is none */
    uint32_t depth;
    int64_t start_ns;
} uh_step;

typedef struct uh_flow {
    uh_flow_key key;
    uint32_t site; /* of its first note */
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

/* Called from several threads at once. */
typedef bool uh_flow_filter(const void *context, uh_flow_key key);

typedef struct uh_flow_reader uh_flow_reader;

/* The blocks that have notes of flows in a window, on all tracks. The caller frees them. */
uh_selection uh_select_flows(uh_trace *trace, uh_window window);

/* The selection must outlive the reader. */
uh_flow_reader *uh_flow_reader_new(const uh_selection *selection, uh_flow_filter *wants,
                                   const void *context);
void uh_flow_reader_free(uh_flow_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_flow_reader, uh_flow_reader_free)

/* How many notes the wanted flows have. */
size_t uh_flow_notes(const uh_flow_reader *reader);

/* Visits each flow, and may be repeated. Returns how many were given up for lack of room. */
typedef void uh_flow_visit(void *context, const uh_flow *flow);
int64_t uh_read_flows(uh_flow_reader *reader, uh_flow_visit *visit, void *context);

#endif
