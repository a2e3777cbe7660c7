/* Exact medians of many series of durations, in bounded memory, from values that can be read again.
 *
 * In a pass over the values, each series watches the range where its median is expected. It counts
 * the values below the range, and either keeps those inside or counts them in bins. A small sample
 * places the ranges so well that one pass is nearly always enough; a series that misses, or whose
 * bins are wider than one value, looks closer in another.
 *
 * Each worker feeds its own probes during a pass. One thread does everything else, between passes.
 */
#ifndef UH_QUERY_MEDIANS_H
#define UH_QUERY_MEDIANS_H

#include "format/bytes.h"

/* One worker's view of one series during a pass. */
typedef struct uh_probe {
    int64_t low;
    uint64_t span;   /* the range is from `low` to `low + span` */
    uint64_t *slots; /* bins, with a last one for all outside the range; or the kept values */
    uint64_t below;
    uint64_t count;
    int64_t min;
    int64_t max;
    uint32_t used; /* bins inside the range, or kept values */
    uint8_t shift; /* a bin is 2^shift wide */
    bool keeps;
    uint8_t room; /* there is space to keep 2^room values, if any */
} uh_probe;

typedef struct uh_spread {
    int64_t count;
    int64_t min;
    int64_t max;
    int64_t median; /* the lower middle */
} uh_spread;

typedef struct uh_medians uh_medians;

/* For `count` series. `memory` is about the most bytes that bins and kept values may take. */
uh_medians *uh_medians_new(size_t count, unsigned workers, size_t memory);
void uh_medians_free(uh_medians *medians);

/* A worker's probes, by series. */
uh_probe *uh_medians_probes(uh_medians *medians, unsigned worker);

/* The share of about this many values that is worth a sample, or 1 if none is needed. */
double uh_medians_sample_share(const uh_medians *medians, uint64_t values);

/* Ends an optional first pass over that share of the values. */
void uh_medians_end_sample(uh_medians *medians, double share);

/* Ends a pass over all values. Returns false if another one is needed. */
bool uh_medians_end_pass(uh_medians *medians);

uh_spread uh_medians_result(const uh_medians *medians, size_t index);

void uh_probe_keep(uh_probe *probe, uh_medians *medians, int64_t value);

/* Values are from 0 up to but not including 2^62. */
static inline void uh_probe_add(uh_probe *probe, uh_medians *medians, int64_t value)
{
    probe->count++;
    probe->min = uh_min(probe->min, value);
    probe->max = uh_max(probe->max, value);
    probe->below += value < probe->low;

    /* Whether a value is inside is a coin toss, so the bins are chosen without a branch. */
    uint64_t offset = (uint64_t)(value - probe->low);
    if (UH_LIKELY(!probe->keeps)) {
        uint64_t bin = offset >> probe->shift;
        probe->slots[bin < probe->used ? bin : probe->used]++;
    } else if (offset <= probe->span) {
        uh_probe_keep(probe, medians, value);
    }
}

#endif
