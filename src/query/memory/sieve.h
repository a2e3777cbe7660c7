/* A filter, fitted to one trace. All that it asks of stacks, threads and heaps is decided as it is
 * made, so that an event costs a few comparisons. Read-only after that, so any thread may use it.
 */
#ifndef UH_QUERY_MEMORY_SIEVE_H
#define UH_QUERY_MEMORY_SIEVE_H

#include "query/memory/filter.h"
#include "query/report.h"
#include "reader/stack_table.h"

/* An allocation, with as much of its fate as one event tells. */
typedef struct uh_life {
    uint32_t origin; /* these three ids exist */
    uint32_t first_heap;
    uint32_t last_heap;
    bool is_recount;   /* it is one of two that cancel out in all that is known at birth */
    bool follows_peak; /* the event does */
    int64_t size;
    uh_estimate estimate;
    int64_t born_ns;
    int64_t moved_ns;    /* when it came to its last heap */
    int64_t freed_ns;    /* or UH_NEVER */
    int64_t promoted_ns; /* of a promotion that is to be counted with it, or UH_NEVER */
} uh_life;

/* The part of a life that a filter sees. */
typedef struct uh_stay {
    int64_t begin_ns; /* when it counts as allocated */
    int64_t end_ns;   /* and as freed, or UH_NEVER */
    uh_window live;   /* when it counts as live, which is less if the filter asks for an age */
} uh_stay;

typedef struct uh_sieve {
    uint8_t *origins; /* a bit for each that it accepts */
    bool *heaps;      /* by id; NULL if it takes all */
    bool *hidden;     /* by frame */
    GArray *clauses;  /* those that have a range */
    bool needs_fate;  /* some of them depend on when an allocation is freed */
    bool needs_peak;
    int64_t last_ns; /* of the trace */
    int64_t peak_ns; /* its maker sets this */
} uh_sieve;

/* What a sieve is fitted to. */
typedef struct uh_sieve_ground {
    const uh_trace *trace;
    const uh_stack_table *table;
    const bool *tracks; /* by id, those whose allocations count; NULL for all */
    const bool *hidden; /* frames that are hidden already, or NULL */
    uh_report *report;  /* which owns the sieve, and is warned of names that match nothing */
} uh_sieve_ground;

/* `clauses` may be NULL. */
uh_sieve *uh_sieve_new(const uh_sieve_ground *ground, const GArray *clauses);

/* The innermost frame of a stack that is not hidden, for each stack. The caller frees them. */
uint32_t *uh_innermost_frames(const uh_stack_table *table, const bool *hidden);

static inline bool uh_sieve_takes_origin(const uh_sieve *sieve, uint32_t origin)
{
    return sieve->origins[origin / CHAR_BIT] >> origin % CHAR_BIT & 1;
}

/* Events at the very time of the peak may be on either side of it. Of an earlier one than the life
 * was told by, only the time is known. */
static inline bool uh_spans_peak(uh_window live, const uh_life *life, int64_t peak_ns)
{
    return live.from_ns <= peak_ns &&
           (live.to_ns > peak_ns ||
            (live.to_ns == peak_ns && life->freed_ns == peak_ns && life->follows_peak));
}

/* Whether it takes or leaves whole lives, by their origins alone. */
static inline bool uh_sieve_is_plain(const uh_sieve *sieve)
{
    return !sieve->heaps && sieve->clauses->len == 0;
}

/* What uh_sift does for a sieve that is not. */
bool uh_sift_closely(const uh_sieve *sieve, uh_life life, uh_stay *stay);

/* Returns whether the sieve accepts a life, and if so gives the part that it sees. */
static inline bool uh_sift(const uh_sieve *sieve, const uh_life *life, uh_stay *stay)
{
    *stay = (uh_stay){life->born_ns, life->freed_ns, {life->born_ns, life->freed_ns}};
    if (!uh_sieve_takes_origin(sieve, life->origin))
        return false;
    if (UH_LIKELY(uh_sieve_is_plain(sieve)))
        return true;
    /* Only copies leave this function, so that the quick way keeps all in registers. */
    uh_stay part;
    bool accepted = uh_sift_closely(sieve, *life, &part);
    *stay = part;
    return accepted;
}

#endif
