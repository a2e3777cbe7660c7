#include "query/spikes/padding.h"

#include "drain/spike_rule.h"

#include <stdlib.h>

enum {
    STEADINESS = 20,    /* padded frames spread by less than this part of their period */
    SMALLEST_PART = 50, /* of the period, that padding is worth finding at */
    STEADYING = 3,      /* padding makes frames at least this much steadier than their work */
};

typedef struct padded {
    const uh_comparison *c;
    const int64_t *durations_ns;
    uh_usual period;
} padded;

typedef struct candidate {
    uh_padding padding;
    int64_t spread_ns;
    int likelihood;   /* by its name, and its place at the end of the frame */
    bool is_possible; /* it acts as padding does, and has only answered to the work */
} candidate;

/* Whether a path's time makes up for the noise in the rest. */
static bool steadies(const padded *p, const int64_t *times_ns)
{
    int64_t work_ns[UH_NEIGHBOURHOOD];
    for (size_t i = 0; i < p->c->count; i++)
        work_ns[i] = uh_max(p->durations_ns[i] - times_ns[i], 0);
    return uh_usual_at(work_ns, p->c->count, p->c->at).spread / STEADYING > p->period.spread;
}

/* The work overran the period, and this path only waited for the next. */
static bool waited_for_the_next(const padded *p, int64_t time_ns)
{
    int64_t duration_ns = p->durations_ns[p->c->at];
    int64_t period_ns = p->period.typical;
    return uh_is_on_the_beat(duration_ns, period_ns) && time_ns < duration_ns / 2 &&
           time_ns <= period_ns + period_ns / 20;
}

/* `cost` is the path's in a regular frame, which ends at `end_ns`. */
static candidate candidate_of(const padded *p, const uh_cost *cost, int64_t end_ns)
{
    const uh_comparison *c = p->c;
    uint32_t path = cost->path;
    int64_t times_ns[UH_NEIGHBOURHOOD];
    uh_measure_path(c, path, UH_MEASURE_EXCLUSIVE, times_ns);
    uh_usual usual = uh_usual_at(times_ns, c->count, c->at);
    int64_t change_ns = times_ns[c->at] - usual.typical;
    bool named = uh_is_named_as_a_wait(c, path);
    bool is_last = end_ns - cost->longest.to_ns < p->period.typical / SMALLEST_PART;
    bool is_leaf = cost->exclusive_ns == cost->inclusive_ns;
    bool answered =
        change_ns < 0 || ((named || is_last) && waited_for_the_next(p, times_ns[c->at]));
    return (candidate){
        .padding = {path, change_ns},
        .spread_ns = usual.spread,
        .likelihood = 4 * named + 2 * is_last + (is_last && is_leaf),
        .is_possible = answered && llabs(change_ns) > p->period.typical / SMALLEST_PART &&
                       (named || steadies(p, times_ns)),
    };
}

/* The frame that is nearest to lasting just one period. */
static size_t most_regular(const padded *p)
{
    size_t best = 0;
    for (size_t i = 1; i < p->c->count; i++) {
        if (llabs(p->durations_ns[i] - p->period.typical) <
            llabs(p->durations_ns[best] - p->period.typical))
            best = i;
    }
    return best;
}

/* Any noisy work steadies the padding just as the padding steadies it. But the padding takes up the
 * noise of all the work, and so varies about as much as any path does. */
static uh_padding likeliest(const GArray *candidates)
{
    int64_t widest_ns = 0;
    for (guint i = 0; i < candidates->len; i++)
        widest_ns = uh_max(widest_ns, g_array_index(candidates, candidate, i).spread_ns);
    candidate best = {};
    for (guint i = 0; i < candidates->len; i++) {
        candidate next = g_array_index(candidates, candidate, i);
        bool is_better = next.likelihood != best.likelihood
                             ? next.likelihood > best.likelihood
                             : llabs(next.padding.change_ns) > llabs(best.padding.change_ns);
        if (next.is_possible && next.spread_ns >= widest_ns / 2 && is_better)
            best = next;
    }
    return best.padding;
}

uh_padding uh_find_padding(const uh_comparison *c, const int64_t *durations_ns)
{
    padded p = {c, durations_ns, uh_usual_at(durations_ns, c->count, c->at)};
    if (p.period.spread > p.period.typical / STEADINESS)
        return (uh_padding){};
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
    const GArray *regular = c->profiles[most_regular(&p)];
    size_t roots;
    const uh_cost *frame = uh_costs_under(regular, 0, &roots);
    for (guint i = 0; i < regular->len; i++) {
        const uh_cost *cost = &g_array_index(regular, uh_cost, i);
        if (cost->exclusive_ns > p.period.typical / SMALLEST_PART) {
            candidate next = candidate_of(&p, cost, frame->longest.to_ns);
            g_array_append_val(candidates, next);
        }
    }
    return likeliest(candidates);
}
