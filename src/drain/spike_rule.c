#include "drain/spike_rule.h"

#include "format/bytes.h"

enum {
    FEWEST_FRAMES = 3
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
    {1.2, 3000000, 3},
};

static bool stands_out(int64_t excess_ns, uh_usual usual)
{
    double excess = (double)excess_ns;
    for (const struct standard *s = standards; s < standards + UH_COUNT(standards); s++) {
        if (excess >= (s->ratio - 1) * (double)usual.typical && excess_ns >= s->excess_ns &&
            excess >= s->reaches * (double)usual.reach)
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
    size_t lower = 0;
    for (size_t i = 0; bound >= 0 && i < count; i++)
        lower += values[i] <= bound;
    return lower > count / 5 && !keeps_a_rhythm(values, count, at, bound);
}

static int64_t excess_of(const uh_neighbourhood *around)
{
    if (!may_stand_out(around->durations_ns, around->count, around->at, 0))
        return 0;
    uh_usual usual = uh_usual_at(around->durations_ns, around->count, around->at);
    int64_t excess_ns = around->durations_ns[around->at] - usual.typical;
    return stands_out(excess_ns, usual) ? excess_ns : 0;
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
static int64_t lateness_of(const uh_neighbourhood *around)
{
    size_t count = around->count;
    size_t at = around->at;
    const int64_t *pauses_ns = around->pauses_ns;
    if (at == 0 || !may_stand_out(pauses_ns, count, at, 0))
        return 0;

    int64_t periods_ns[UH_NEIGHBOURHOOD];
    int64_t shortest_ns = INT64_MAX;
    for (size_t i = 1; i < count; i++) {
        periods_ns[i - 1] = around->durations_ns[i - 1] + pauses_ns[i];
        shortest_ns = uh_min(shortest_ns, around->durations_ns[i - 1]);
    }
    if (!may_stand_out(periods_ns, count - 1, at - 1, 0) &&
        !may_stand_out(pauses_ns, count, at, shortest_ns))
        return 0;
    uh_usual period = uh_usual_at(periods_ns, count - 1, at - 1);
    uh_usual pause = uh_usual_at(pauses_ns, count, at);

    /* To wait for the next beat, after a frame that overran its own, is not to be late. */
    if (around->durations_ns[at - 1] > period.typical && pauses_ns[at] <= period.typical &&
        uh_is_on_the_beat(periods_ns[at - 1], period.typical))
        return 0;

    int64_t late_ns = pauses_ns[at] - pause.typical;
    int64_t by_period_ns = periods_ns[at - 1] - period.typical;
    if (period.spread < pause.spread || by_period_ns < late_ns / 2)
        late_ns = uh_min(late_ns, by_period_ns);
    uh_usual steadier = period.spread < pause.spread ? period : pause;
    steadier.typical = period.typical;
    return stands_out(late_ns, steadier) ? late_ns : 0;
}

bool uh_is_spike(const uh_neighbourhood *around, int64_t budget_ns, uh_loss *loss)
{
    *loss = (uh_loss){0};
    if (around->count >= FEWEST_FRAMES)
        *loss = (uh_loss){excess_of(around), lateness_of(around)};
    return (loss->excess_ns > 0 || loss->late_ns > 0) &&
           around->durations_ns[around->at] + loss->late_ns > budget_ns;
}
