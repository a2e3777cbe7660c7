/* Finding the spikes of a series, by the spike rule. */
#ifndef UH_QUERY_SPIKES_OUTLIERS_H
#define UH_QUERY_SPIKES_OUTLIERS_H

#include "drain/spike_rule.h"
#include "query/frames/series.h"

typedef struct uh_outlier {
    int64_t number; /* of the frame */
    uh_loss loss;
} uh_outlier;

/* Judges the frames from `first` up to `end`, on all cores. Returns an array of uh_outlier, in
 * order, which the caller frees. Counts in `*over_budget` the finished frames that are no spikes,
 * but over their budget. */
GArray *uh_find_outliers(uh_trace *trace, const uh_series *series, size_t first, size_t end,
                         int64_t *over_budget);

static inline bool uh_is_over_budget(const uh_frame *frame)
{
    return !frame->open && frame->budget_ns > 0 && frame->duration_ns > frame->budget_ns;
}

/* The first of the `wanted` frames around one, or of all if the series has no more. */
static inline size_t uh_first_around(const uh_series *series, size_t frame, size_t wanted)
{
    size_t first = frame > wanted / 2 ? frame - wanted / 2 : 0;
    return MIN(first, series->count > wanted ? series->count - wanted : 0);
}

#endif
