/* Profiles of frames: for each call path under a frame, its calls and exclusive time there.
 *
 * One thread at a time may use a set of paths and the profiles made with it. */
#ifndef UH_QUERY_PROFILE_H
#define UH_QUERY_PROFILE_H

#include "query/series.h"
#include "query/timers.h"
#include "reader/scan.h"

/* A call path, as a node of a tree whose root, path 0, is the frame itself. */
typedef struct uh_path {
    uint32_t parent; /* a lower number, for all but the root */
    uint32_t timer;
    uint32_t site; /* the first that was seen */
} uh_path;

typedef struct uh_path_cost {
    uint32_t path;
    int64_t calls;
    int64_t self_ns;
} uh_path_cost;

typedef struct uh_profiler {
    uh_trace *trace;
    const uh_timers *timers;
    uh_scanner *scanner;
    GArray *paths; /* uh_path */

    /* Its own. */
    const uh_block *walked; /* the block in the scanner */
    uint32_t *children;     /* a hash table of paths, by parent and timer; 0 is an empty slot */
    size_t slots;
    GArray *cost_of; /* by path: its place in the profile at hand, if the path there matches */
    GArray *stack;   /* by depth below the frame: the path */
} uh_profiler;

/* The profiler borrows all three. The caller frees it. */
uh_profiler uh_profiler_new(uh_trace *trace, const uh_timers *timers, uh_scanner *scanner);
void uh_profiler_free(uh_profiler *profiler);

/* An array of uh_path_cost, with the paths that the frame has, each after its parent. The caller
 * frees it. Frames are best profiled in order of time. */
GArray *uh_profile_frame(uh_profiler *profiler, const uh_frame *frame);

static inline const uh_path *uh_path_at(const uh_profiler *profiler, size_t path)
{
    return &g_array_index(profiler->paths, uh_path, path);
}

#endif
