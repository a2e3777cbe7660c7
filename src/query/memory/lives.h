/* From a survey's events to lives. It is all inline, so that a visitor becomes part of the loop and
 * is fitted to each kind of event. Any thread. */
#ifndef UH_QUERY_MEMORY_LIVES_H
#define UH_QUERY_MEMORY_LIVES_H

#include "query/memory/survey.h"

/* `stay` is the part of the life that the sieve sees, and `sign` is 1 or -1. */
typedef void uh_life_visit(void *context, const uh_life *life, const uh_stay *stay, double sign);

/* Origins may be millions, so theirs are fetched for many events before any is used. */
typedef struct uh_event_batch {
    uh_heap_event of[64];
    size_t count;
} uh_event_batch;

/* Returns false at the end. Each origin in the batch exists. `labels` may be NULL, or an array by
 * origin that the caller is about to read too. */
static inline bool uh_next_batch(const uh_survey *survey, uh_heap_events *events,
                                 const uint32_t *labels, uh_event_batch *batch)
{
    uh_heap_event *event = batch->of;
    for (; event < batch->of + UH_COUNT(batch->of) && uh_next_heap_event(events, event); event++) {
        uint32_t *origin = &event->allocation.origin;
        *origin = *origin < survey->table.origins->len ? *origin : 0;
        __builtin_prefetch(uh_origin_at(&survey->table, *origin));
        if (labels)
            __builtin_prefetch(&labels[*origin]);
    }
    batch->count = (size_t)(event - batch->of);
    return batch->count > 0;
}

static inline int64_t uh_rank_of_block(size_t index)
{
    return (int64_t)index << 32;
}

/* Rounds to a millionth. Sums of such amounts are exact up to billions, and of whole ones far
 * beyond, so taking back leaves nothing over, in any order. */
static inline double uh_to_grain(double amount)
{
    constexpr double shift = 0x1p32; /* at which the last bit of a double is 2^-20 */
    return amount < shift ? (amount + shift) - shift : amount;
}

/* The life that an event finds: for an allocation, the one that it begins. */
[[gnu::always_inline]] static inline uh_life uh_life_before(const uh_survey *survey,
                                                            const uh_heap_event *event)
{
    const uh_allocation *a = &event->allocation;
    uint32_t heap = uh_origin_at(&survey->table, a->origin)->heap;
    uh_estimate raw =
        uh_estimate_of(uh_heap_at(survey->trace, heap)->sampling, a->size, a->samples);
    uh_life life = {
        .origin = a->origin,
        .first_heap = heap,
        .last_heap = heap,
        .size = (int64_t)MIN(a->size, (uint64_t)INT64_MAX),
        .estimate = {uh_to_grain(raw.bytes), uh_to_grain(raw.count), raw.variance},
        .born_ns = a->born_ns,
        .moved_ns = a->born_ns,
        .freed_ns = UH_NEVER,
        .promoted_ns = UH_NEVER,
    };
    if (a->moved_to) {
        life.last_heap = a->moved_to < survey->trace->heaps->len ? a->moved_to : 0;
        life.moved_ns = a->moved_ns;
        /* A later promotion leaves this one counted, as no event after it could tell of it. */
        if (event->kind == UH_HEAP_FREES && !survey->splits_lives)
            life.promoted_ns = a->moved_ns;
    }
    if (survey->splits_lives) {
        life.first_heap = life.last_heap;
        life.born_ns = life.moved_ns;
    }
    return life;
}

[[gnu::always_inline]] static inline void uh_tell_life(const uh_sieve *sieve, const uh_life *life,
                                                       double sign, uh_life_visit *visit,
                                                       void *context)
{
    uh_stay stay;
    if (uh_sift(sieve, life, &stay))
        visit(context, life, &stay, sign);
}

/* Visits those lives of an event that a sieve accepts. */
[[gnu::always_inline]] static inline void
uh_tell_lives(const uh_survey *survey, const uh_sieve *sieve, const uh_heap_event *event,
              bool follows_peak, uh_life_visit *visit, void *context)
{
    uh_life life = uh_life_before(survey, event);
    life.follows_peak = follows_peak;
    if (event->kind == UH_HEAP_ALLOCATES) {
        uh_tell_life(sieve, &life, 1, visit, context);
        return;
    }
    life.is_recount = !sieve->heaps && !sieve->needs_fate && !survey->splits_lives;
    uh_tell_life(sieve, &life, -1, visit, context);
    if (event->kind == UH_HEAP_FREES) {
        life.freed_ns = event->time_ns;
        uh_tell_life(sieve, &life, 1, visit, context);
        return;
    }
    uint32_t heap = event->to_heap < survey->trace->heaps->len ? event->to_heap : 0;
    life.promoted_ns = event->time_ns;
    if (survey->splits_lives) {
        life.freed_ns = event->time_ns;
        uh_tell_life(sieve, &life, 1, visit, context);
        life.first_heap = heap;
        life.born_ns = event->time_ns;
        life.freed_ns = life.promoted_ns = UH_NEVER;
    }
    life.last_heap = heap;
    life.moved_ns = event->time_ns;
    uh_tell_life(sieve, &life, 1, visit, context);
}

/* Visits the selection's lives in one block. `labels` are as for uh_next_batch. */
[[gnu::always_inline]] static inline void uh_visit_lives(const uh_survey *survey,
                                                         uh_scanner *scanner, size_t index,
                                                         const uint32_t *labels,
                                                         uh_life_visit *visit, void *context)
{
    uh_moment peak = survey->peak;
    int64_t rank = uh_rank_of_block(index);
    uh_heap_events events = uh_heap_events_of(&scanner->loader, survey->trace,
                                              g_ptr_array_index(survey->blocks, index));
    for (uh_event_batch batch; uh_next_batch(survey, &events, labels, &batch);) {
        for (const uh_heap_event *event = batch.of; event < batch.of + batch.count;
             event++, rank++) {
            bool follows_peak =
                event->time_ns == peak.time_ns ? rank > peak.rank : event->time_ns > peak.time_ns;
            uh_tell_lives(survey, survey->selection, event, follows_peak, visit, context);
        }
    }
}

#endif
