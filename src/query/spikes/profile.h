/* Profiles: the calls and time of each call path in some short part of a trace, such as a frame.
 *
 * A profile is a GArray of uh_cost, which is filled and then finished. It belongs to the thread of
 * the lens whose paths it has. */
#ifndef UH_QUERY_SPIKES_PROFILE_H
#define UH_QUERY_SPIKES_PROFILE_H

#include "query/spikes/lens.h"

typedef struct uh_cost {
    uint32_t parent;
    uint32_t path;
    uint32_t site; /* of the longest call */
    uh_window longest;
    int64_t calls;
    int64_t inclusive_ns;
    int64_t exclusive_ns;
} uh_cost;

/* What profiles are filled through. With `lens` set and the rest zeroed, it is ready. */
typedef struct uh_profiler {
    uh_lens *lens;

    /* Its own. */
    GArray *profile; /* being filled */
    uh_cost *sums;   /* by path; zeroed between excerpts */
    size_t room;
} uh_profiler;

void uh_profiler_free(uh_profiler *profiler);

/* An empty profile, which the caller frees. */
GArray *uh_profile_new(void);

/* These add to a profile. The paths of a frame start at it, and those of a window at the roots. */
void uh_profile_frame(uh_profiler *profiler, GArray *profile, const uh_frame *frame);
void uh_profile_window(uh_profiler *profiler, GArray *profile, uint32_t track, uh_window window);

/* Readies a profile for those that follow. */
void uh_profile_finish(GArray *profile);

/* Takes out the switches, and takes their time out of the paths that they are in. */
void uh_profile_drop_switches(GArray *profile, const uh_paths *paths);

/* The cost of a path, which is zero if the profile lacks it. */
uh_cost uh_cost_in(const GArray *profile, uint32_t parent, uint32_t path);

/* The costs of the paths that go on from one, which are `*count` in a row. */
const uh_cost *uh_costs_under(const GArray *profile, uint32_t path, size_t *count);

#endif
