/* The few call paths that account for a frame's excess over the frames around it. */
#ifndef UH_QUERY_SPIKES_CAUSES_H
#define UH_QUERY_SPIKES_CAUSES_H

#include "query/spikes/padding.h"

enum {
    UH_WORTH_NAMING = 10 /* a cause has at least one part in this many of the excess */
};

typedef enum uh_cause_kind {
    UH_CAUSE_SLOWER_CALLS,
    UH_CAUSE_MORE_CALLS,
    UH_CAUSE_NEW_WORK,
    UH_CAUSE_LATE_START,
    UH_CAUSE_PROFILER,
    UH_CAUSE_BLOCKED,
} uh_cause_kind;

/* A path, and the way in which it was slow. */
typedef struct uh_charge {
    uint32_t path;
    uint32_t site;
    uh_cause_kind kind;
} uh_charge;

typedef struct uh_blame {
    uh_charge charge;
    int64_t excess_ns; /* not counting any that is blamed on a path below this one */

    /* The outermost part of the path that is new or called more often, or else all of it. Spikes
     * whose causes lie under the same origin have one cause between them. */
    uh_charge origin;

    uint32_t track;    /* if it is on another thread than the frame; otherwise 0 */
    uint32_t waiter;   /* then, the frame's path that waited for it */
    bool was_run;      /* that path did not wait, but ran the fiber */
    bool is_the_pause; /* it stands for time between frames that is in no zone */

    /* Of the whole path, in this frame and usually. */
    uh_cost cost;
    int64_t typical_calls;
    int64_t typical_ns;
} uh_blame;

/* Returns an array of uh_blame, worst first, which the caller frees. `excess_ns` is the time to
 * account for, which says how small a cause is still worth naming. Some of it may turn out to be
 * the routine work of one path, too irregular to be seen in the frames' durations; that goes to
 * `*routine_ns`, unless it is NULL. */
GArray *uh_find_causes(const uh_comparison *c, uh_padding padding, int64_t excess_ns,
                       int64_t *routine_ns);

/* A blame on one path, with all but its excess filled in. */
uh_blame uh_blame_on(const uh_comparison *c, uint32_t path);

/* Scales blames down, if need be, to no more than `most_ns` together. Returns their sum. */
int64_t uh_fit_blames(GArray *blames, int64_t most_ns);

#endif
