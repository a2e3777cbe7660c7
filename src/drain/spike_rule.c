#include "drain/spike_rule.h"

#include "format/bytes.h"

enum {
    FEWEST_FRAMES = 3,
    NEAR = 4,         /* frames on either side */
    BEYOND_NOISE = 3, /* spreads, from which the lesser part of a loss counts */
};

/* An outlier passes all the tests of one of these. */
static const struct standard {
    double ratio; /* to the typical time */
    int64_t excess_ns;

    double reaches; /* of the noise, that the excess is too */
} standards[] = {
    /* Between what noise of 10% gives and a doubling, and more than an interrupt costs. */
    {1.565, 20000, 1},
    /* Among frames that hardly vary, less will do, if it is enough to be seen. */
    {1.2, 3000000, 2},
};

/* How much longer than usual a frame was, or how much later. */
typedef struct part {
    int64_t excess_ns;
    uh_usual usual;
} part;

static bool stands_out(part p)
{
    double excess = (double)p.excess_ns;
    for (const struct standard *s = standards; s < standards + UH_COUNT(standards); s++) {
        if (excess >= (s->ratio - 1) * (double)p.usual.typical && p.excess_ns >= s->excess_ns &&
            excess >= s->reaches * (double)p.usual.reach)
            return true;
    }
    return false;
}

static bool keeps_a_rhythm(const int64_t *values, size_t count, size_t at, int64_t bound)
{
    for (size_t period = 2; period <= UH_LONGEST_RHYTHM; period++) {
        size_t reach = 3 * period;
        size_t i = at - reach;
        while (i < count && i <= at + reach && values[i] > bound)
            i += period;
        if (at >= reach && i > at + reach)
            return values[at - 1] <= bound || values[at + 1] <= bound;
    }
    return false;
}

/* Rules out nearly all frames, at a small part of the cost of finding what is usual. The typical
 * time is a typical value plus at least `more_ns`. */
static bool may_stand_out(const int64_t *values, size_t count, size_t at, int64_t more_ns)
{
    int64_t bound = -1; /* the highest that a typical value may be */
    for (const struct standard *s = standards; s < standards + UH_COUNT(standards); s++) {
        int64_t by_ratio = (int64_t)((double)(values[at] + more_ns) / s->ratio) - more_ns;
        bound = uh_max(bound, uh_min(by_ratio, values[at] - s->excess_ns));
    }
    if (bound < 0)
        return false;
    size_t lower = 0;
    for (size_t i = 0; i < count; i++)
        lower += values[i] <= bound;
    /* A frame's own level may be only that of the nearest. */
    size_t lower_nearby = 0;
    for (size_t i = at > NEAR ? at - NEAR : 0; lower >= NEAR && i < count && i <= at + NEAR; i++)
        lower_nearby += values[i] <= bound;
    return (lower > count / 5 || lower_nearby >= NEAR) && !keeps_a_rhythm(values, count, at, bound);
}

static part length_of(const uh_neighbourhood *around)
{
    uh_usual usual = uh_usual_at(around->durations_ns, around->count, around->at);
    return (part){around->durations_ns[around->at] - usual.typical, usual};
}

bool uh_is_on_the_beat(int64_t time_ns, int64_t period_ns)
{
    if (period_ns <= 0)
        return false;
    int64_t past_ns = time_ns % period_ns;
    return uh_min(past_ns, period_ns - past_ns) <= period_ns / 20;
}

/* In a loop that runs freely the pauses are steady, and in one that is paced the periods are. A
 * frame is late only if both are too long, and is judged by the steadier. */
static part lateness_of(const uh_neighbourhood *around)
{
    size_t count = around->count;
    size_t at = around->at;
    const int64_t *pauses_ns = around->pauses_ns;
    if (at == 0)
        return (part){0};
    int64_t periods_ns[UH_NEIGHBOURHOOD];
    for (size_t i = 1; i < count; i++)
        periods_ns[i - 1] = around->durations_ns[i - 1] + pauses_ns[i];
    uh_usual period = uh_usual_at(periods_ns, count - 1, at - 1);
    uh_usual pause = uh_usual_at(pauses_ns, count, at);

    /* To wait for the next beat, after a frame that overran its own, is not to be late. */
    if (around->durations_ns[at - 1] > period.typical && pauses_ns[at] <= period.typical &&
        uh_is_on_the_beat(periods_ns[at - 1], period.typical))
        return (part){0};

    int64_t late_ns = pauses_ns[at] - pause.typical;
    int64_t by_period_ns = periods_ns[at - 1] - period.typical;
    if (period.spread < pause.spread || by_period_ns < late_ns / 2)
        late_ns = uh_min(late_ns, by_period_ns);
    uh_usual steadier = period.spread < pause.spread ? period : pause;
    steadier.typical = period.typical;
    return (part){late_ns, steadier};
}

static bool may_be_late(const uh_neighbourhood *around)
{
    if (!may_stand_out(around->pauses_ns, around->count, around->at, 0))
        return false;
    int64_t shortest_ns = INT64_MAX;
    for (size_t i = 0; i < around->count; i++)
        shortest_ns = uh_min(shortest_ns, around->durations_ns[i]);
    return may_stand_out(around->pauses_ns, around->count, around->at, shortest_ns);
}

/* A part that is no outlier still counts beside one that is, unless it is slight. */
static int64_t loss_by(part p, part other)
{
    bool counts = p.excess_ns > other.excess_ns / 10 && p.excess_ns / BEYOND_NOISE > p.usual.spread;
    return stands_out(p) || counts ? p.excess_ns : 0;
}

bool uh_is_spike(const uh_neighbourhood *around, int64_t budget_ns, uh_loss *loss)
{
    *loss = (uh_loss){0};
    if (around->count < FEWEST_FRAMES)
        return false;
    bool is_long = may_stand_out(around->durations_ns, around->count, around->at, 0) &&
                   stands_out(length_of(around));
    if (!is_long && !(may_be_late(around) && stands_out(lateness_of(around))))
        return false;
    part length = length_of(around);
    part lateness = lateness_of(around);
    *loss = (uh_loss){loss_by(length, lateness), loss_by(lateness, length)};
    return around->durations_ns[around->at] + loss->late_ns > budget_ns;
}
