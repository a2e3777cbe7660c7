/* A survey goes through a trace's allocations, in parallel and with no table of what is live.
 *
 * Each event becomes two lives: the one that was counted so far, to be taken back, and the one
 * that holds from now on. So whatever a visitor adds up, times the sign, is in the end the sum over
 * each allocation's whole life. The question's report owns a survey and its sieves. */
#ifndef UH_QUERY_MEMORY_SURVEY_H
#define UH_QUERY_MEMORY_SURVEY_H

#include "query/memory/sieve.h"
#include "query/query.h"
#include "reader/heap_blocks.h"
#include "reader/scan.h"

/* A point between two events, in the order of time and then of the survey's blocks. */
typedef struct uh_moment {
    int64_t time_ns;
    int64_t rank; /* of the event before it, or -1 if it precedes all at that time */
} uh_moment;

typedef struct uh_survey {
    const uh_question *question;
    uh_trace *trace;
    uh_window window;     /* it ends just after the trace, at the latest */
    uh_stack_table table; /* whose origins have their zones for a stack, if need be */
    uh_sieve *selection;  /* of the request's filter and threads */
    GPtrArray *sieves;    /* all that it has made, that one included */

    /* These are set by uh_survey_prepare. */
    GPtrArray *blocks;
    bool splits_lives; /* a promotion ends one life and begins another */
    uh_moment peak;
    bool peak_is_own; /* it is the selection's, rather than that of all allocations */
} uh_survey;

extern const uh_parameter uh_parameter_filter, uh_parameter_zones;

/* Fails if the request's filter is malformed, or the trace has ended without any memory in it. */
uh_survey *uh_survey_new(const uh_question *question, GError **error);

/* One more sieve, for the text of an option. Returns NULL if that is malformed. */
uh_sieve *uh_survey_add_sieve(uh_survey *survey, const char *option, const char *text,
                              GError **error);

/* Comes after the last sieve, and before scans. It finds the peak if that is wanted or needed. */
void uh_survey_prepare(uh_survey *survey, bool wants_peak);

/* `stay` is the part of the life that the selection sees, and `sign` is 1 or -1. */
typedef void uh_life_visit(void *context, unsigned worker, const uh_life *life, const uh_stay *stay,
                           double sign);

/* Visits the selection's lives from up to uh_worker_count threads at once, in no order. */
void uh_survey_scan(const uh_survey *survey, uh_life_visit *visit, void *context);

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
static inline uh_life uh_life_before(const uh_survey *survey, const uh_heap_event *event)
{
    const uh_allocation *a = &event->allocation;
    uint32_t origin = a->origin < survey->table.origins->len ? a->origin : 0;
    uint32_t heap = uh_origin_at(&survey->table, origin)->heap;
    uh_estimate raw =
        uh_estimate_of(uh_heap_at(survey->trace, heap)->sampling, a->size, a->samples);
    uh_life life = {
        .origin = origin,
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

/* Tells the lives of an event. It is inline so that `tell` is too. */
[[gnu::always_inline]] static inline void
uh_tell_lives(const uh_survey *survey, const uh_heap_event *event, bool follows_peak,
              void (*tell)(void *context, const uh_life *life, double sign), void *context)
{
    uh_life life = uh_life_before(survey, event);
    life.follows_peak = follows_peak;
    if (event->kind != UH_HEAP_ALLOCATES)
        tell(context, &life, -1);
    if (event->kind == UH_HEAP_FREES) {
        life.freed_ns = event->time_ns;
    } else if (event->kind == UH_HEAP_PROMOTES) {
        uint32_t heap = event->to_heap < survey->trace->heaps->len ? event->to_heap : 0;
        life.promoted_ns = event->time_ns;
        if (survey->splits_lives) {
            life.freed_ns = event->time_ns;
            tell(context, &life, 1);
            life.first_heap = heap;
            life.born_ns = event->time_ns;
            life.freed_ns = life.promoted_ns = UH_NEVER;
        }
        life.last_heap = heap;
        life.moved_ns = event->time_ns;
    }
    tell(context, &life, 1);
}

#endif
