/* The measures of memory: which lives count toward each, and their sums. Any thread. */
#ifndef UH_QUERY_MEMORY_MEASURES_H
#define UH_QUERY_MEMORY_MEASURES_H

#include "query/memory/lives.h"
#include "query/timers.h"

typedef enum uh_measure {
    UH_ALLOCATED,   /* in the window */
    UH_LIVE_AT_END, /* of the window */
    UH_LIVE_AT_PEAK,
    UH_SHORT_LIVED,   /* allocated and soon freed, both in the window */
    UH_LIVE_AT_START, /* of the window */
    UH_MEASURES,
} uh_measure;

/* What a user can rank by. */
typedef struct uh_ranking {
    const char *name;
    const char *phrase; /* "allocated", to follow an amount */
    uh_measure measure;
    bool by_count;  /* of blocks, rather than by bytes */
    bool by_change; /* the measure, less what was live at the start */
} uh_ranking;

typedef struct uh_amount {
    uh_estimate estimate;
    double recorded; /* allocations */
} uh_amount;

extern const uh_parameter uh_parameter_shorter;

/* The ranking that the request's `sort` names, which was given as `option`. NULL if there is none.
 */
const uh_ranking *uh_choose_ranking(const uh_request *request, const char *option, bool may_change,
                                    GError **error);

/* The same for how frames are told apart, from the request's `by`. */
bool uh_choose_grouping(const uh_request *request, uh_grouping *grouping, GError **error);

/* What is freed within less than this is short-lived. */
static inline int64_t uh_short_life(const uh_request *request)
{
    return request->shorter_ns < 0 ? 10'000'000 : request->shorter_ns;
}

static inline bool uh_is_within(uh_window window, int64_t time_ns)
{
    return time_ns >= window.from_ns && time_ns < window.to_ns;
}

static inline bool uh_is_live_before(const uh_stay *stay, int64_t time_ns)
{
    return stay->live.from_ns < time_ns && stay->live.to_ns >= time_ns;
}

[[gnu::always_inline]] static inline bool uh_counts_as(uh_measure measure, const uh_survey *survey,
                                                       const uh_life *life, const uh_stay *stay)
{
    uh_window window = survey->window;
    switch (measure) {
    case UH_ALLOCATED:
        return !life->is_recount && uh_is_within(window, stay->begin_ns);
    case UH_LIVE_AT_END:
        return uh_is_live_before(stay, window.to_ns);
    case UH_LIVE_AT_PEAK:
        /* The first way repeats the running total, so it is exact among events of one time. */
        return survey->peak_is_own ? !life->follows_peak && stay->end_ns == UH_NEVER
                                   : uh_spans_peak(stay->live, life, survey->peak.time_ns);
    case UH_SHORT_LIVED:
        return stay->begin_ns >= window.from_ns && stay->end_ns < window.to_ns &&
               stay->end_ns - stay->begin_ns < uh_short_life(survey->question->request);
    default:
        return uh_is_live_before(stay, window.from_ns);
    }
}

static inline void uh_add_amount(uh_amount *sum, uh_amount amount, double sign)
{
    sum->estimate.bytes += sign * amount.estimate.bytes;
    sum->estimate.count += sign * amount.estimate.count;
    sum->estimate.variance += sign * amount.estimate.variance;
    sum->recorded += sign * amount.recorded;
}

static inline void uh_add_life(uh_amount *sum, const uh_life *life, double sign)
{
    uh_add_amount(sum, (uh_amount){life->estimate, 1}, sign);
}

/* A sum as a report shows it. One below 0, where damage has lost an allocation but not its free,
 * gives 0. */
int64_t uh_whole(double sum);

/* How far the true bytes may be from the estimate, 19 times in 20. */
int64_t uh_error_of(uh_amount amount);

#endif
