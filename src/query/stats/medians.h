/* Exact medians, or other percentiles, of many series of durations, in bounded memory, from values
 * that can be read again.
 *
 * In a pass over the values, each series watches the range where its median is expected. It counts
 * the values below the range, and either keeps those inside or counts them in bins. A small sample
 * places the ranges so well that one pass is nearly always enough; a series that misses, or whose
 * bins are wider than one value, looks closer in another. With so many series that memory allows
 * each only a few bins, two passes are usual.
 *
 * Each worker feeds its own probes during a pass. One thread does everything else, between passes.
 */
#ifndef UH_QUERY_STATS_MEDIANS_H
#define UH_QUERY_STATS_MEDIANS_H

#include "format/bytes.h"

typedef enum uh_probe_mode {
    UH_PROBE_EVEN,    /* it counts in bins of one width */
    UH_PROBE_GROWING, /* in bins that widen with the values, for a range of many octaves */
    UH_PROBE_KEEPS,
} uh_probe_mode;

/* One worker's view of one series during a pass. It fills a cache line. */
typedef struct uh_probe {
    int64_t low;
    uint64_t span;   /* the range is from `low` to `low + span` */
    uint64_t *slots; /* bins, with a last one for all outside the range; or the latest chunk */
    uint64_t below;
    uint64_t count;
    int64_t min;
    int64_t max;
    uint32_t used;   /* bins inside the range, or kept values */
    uint8_t shift;   /* a bin is 2^shift wide, in values or in their logarithms */
    uint8_t mode;    /* uh_probe_mode */
    bool overflowed; /* a value could not be kept */
} uh_probe;

typedef struct uh_spread {
    int64_t count;
    int64_t min;
    int64_t max;
    int64_t median; /* the lower middle, or the percentile that the series was aimed at */
} uh_spread;

/* A reading of the values. */
typedef struct uh_pass {
    double share; /* of the values to feed, evenly spread; below 1 for a sample */
    bool is_main; /* the first pass over all values, in which to do whatever is done only once */
} uh_pass;

/* An imported trace can have zones that last for decades, so totals need more than 64 bits. */
__extension__ typedef unsigned __int128 uh_wide_sum;

static inline int64_t uh_narrow_sum(uh_wide_sum sum)
{
    return sum < INT64_MAX ? (int64_t)sum : INT64_MAX;
}

/* Rounded to the nearest. */
static inline int64_t uh_mean(uh_wide_sum sum, int64_t count)
{
    return (int64_t)((sum + (uint64_t)count / 2) / (uint64_t)count);
}

typedef struct uh_medians uh_medians;

/* For `count` series, which have about `values` values in all, or fewer. `memory` is about the most
 * bytes that bins and kept values may take. */
uh_medians *uh_medians_new(size_t count, uint64_t values, unsigned workers, size_t memory);
void uh_medians_free(uh_medians *medians);

/* A worker's probes, by series. */
uh_probe *uh_medians_probes(uh_medians *medians, unsigned worker);

/* Before the first pass, makes a series look for a percentile as uh_percentile defines it. */
void uh_medians_aim(uh_medians *medians, size_t index, unsigned per_mille);

/* Ends a pass, which is zeroed at first, and turns it into the next. Returns false if no more are
 * needed. */
bool uh_medians_next_pass(uh_medians *medians, uh_pass *pass);

/* Whether a series has its result, so that it need not be fed any more. */
bool uh_medians_is_settled(const uh_medians *medians, size_t index);

uh_spread uh_medians_result(const uh_medians *medians, size_t index);

void uh_probe_keep(uh_probe *probe, uh_medians *medians, int64_t value);

/* The bits of a double grow about as its logarithm does. */
static inline uint64_t uh_logarithm(int64_t value)
{
    double real = (double)(value + 1);
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* The slot that counts a value. Whether it is inside the range is a coin toss, so that takes no
 * branch. */
static inline uint64_t uh_probe_bin(const uh_probe *probe, int64_t value)
{
    uint64_t offset = (uint64_t)(value - probe->low);
    if (probe->mode == UH_PROBE_GROWING) {
        uint64_t outside = 0 - (uint64_t)(offset > probe->span);
        offset = (uh_logarithm(value) - uh_logarithm(probe->low)) | outside;
    }
    uint64_t bin = offset >> probe->shift;
    return bin < probe->used ? bin : probe->used;
}

/* Values are from 0 up to but not including 2^62. */
static inline void uh_probe_add(uh_probe *probe, uh_medians *medians, int64_t value)
{
    probe->count++;
    probe->min = uh_min(probe->min, value);
    probe->max = uh_max(probe->max, value);
    probe->below += value < probe->low;
    if (UH_LIKELY(probe->mode == UH_PROBE_EVEN) || probe->mode == UH_PROBE_GROWING)
        probe->slots[uh_probe_bin(probe, value)]++;
    else if ((uint64_t)(value - probe->low) <= probe->span)
        uh_probe_keep(probe, medians, value);
}

/* The memory that adding this value would write to, for fetching it early. May be NULL. */
static inline const void *uh_probe_target(const uh_probe *probe, int64_t value)
{
    return probe->mode == UH_PROBE_KEEPS ? probe->slots : probe->slots + uh_probe_bin(probe, value);
}

enum {
    UH_CACHE_LINE = 64,
    UH_MEDIANS_BATCH = 1024,
};

/* Adds up to UH_MEDIANS_BATCH values to every series, faster than one at a time. */
void uh_medians_add_to_all(uh_medians *medians, unsigned worker, const int64_t *values,
                           size_t count);

#endif
