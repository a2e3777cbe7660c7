/* One frame's profile beside those of the frames around it. On the profiles' thread. */
#ifndef UH_QUERY_SPIKES_COMPARISON_H
#define UH_QUERY_SPIKES_COMPARISON_H

#include "drain/usual.h"
#include "query/spikes/profile.h"

typedef struct uh_comparison {
    const uh_paths *paths;
    GArray *const *profiles; /* of successive frames, at most UH_NEIGHBOURHOOD */
    size_t count;
    size_t at; /* the one that is being compared */
} uh_comparison;

typedef enum uh_measure {
    UH_MEASURE_CALLS,
    UH_MEASURE_INCLUSIVE,
    UH_MEASURE_EXCLUSIVE,
    UH_MEASURE_LONGEST, /* call, whole even if the frame has only a part of it */
} uh_measure;

/* A path's cost in one of the frames. */
uh_cost uh_cost_at(const uh_comparison *c, size_t frame, uint32_t path);

/* Writes a path's figure in each of the frames. */
void uh_measure_path(const uh_comparison *c, uint32_t path, uh_measure measure, int64_t *values);

/* What that figure usually is, at the frame that is being compared. Beyond what uh_usual_at finds,
 * work is routine if it comes often enough at random, as long as it is this one path's. */
uh_usual uh_usual_for(const uh_comparison *c, uint32_t path, uh_measure measure);

/* The site that stands for a path's last name. */
static inline const uh_source_site *uh_timer_of(const uh_comparison *c, uint32_t path)
{
    return c->paths->timers->sites[c->paths->all[path].timer];
}

/* Whether a path's last name says that its thread waits. Names are only ever a second witness. */
bool uh_is_named_as_a_wait(const uh_comparison *c, uint32_t path);

#endif
