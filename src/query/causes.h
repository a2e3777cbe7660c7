/* Why a frame was slow: the call paths that account for its excess over the frames around it. */
#ifndef UH_QUERY_CAUSES_H
#define UH_QUERY_CAUSES_H

#include "query/profile.h"

typedef struct uh_blame {
    uint32_t path;
    const char *kind;  /* static: "more_calls", "slower_calls", "new_work" or "profiler" */
    int64_t excess_ns; /* not counting any that is blamed on a path below this one */
    int64_t calls;
    int64_t typical_calls;
} uh_blame;

/* Compares a frame's profile with the median of others. Returns an array of uh_blame, worst first,
 * which the caller frees. On the profiler's thread. */
GArray *uh_find_causes(const uh_profiler *profiler, const GArray *profile,
                       GArray *const *neighbours, size_t neighbour_count);

#endif
