#include "drain/usual.h"

#include "format/bytes.h"
#include "format/select.h"

#include <stdlib.h>

enum {
    FEWEST_FOR_A_LEVEL = 6, /* frames */
    ENOUGH_FOR_A_LEVEL = 12,
    FEWEST_BEATS = 4, /* that make a rhythm */
    MOST_RHYTHMS = 3,
    FEWEST_RETURNS = 6, /* that make routine of work which keeps no exact rhythm */
};

/* A smaller change of level, or beat of a rhythm, is not worth telling from noise. */
static const double notable = 1.2;

typedef struct sample {
    int64_t values[UH_NEIGHBOURHOOD];
    size_t count;
} sample;

/* The frames whose position leaves `phase` when divided by `period`. */
typedef struct rhythm {
    size_t period;
    size_t phase;
} rhythm;

static int64_t quantile(const int64_t *values, size_t count, size_t percent)
{
    int64_t copy[UH_NEIGHBOURHOOD];
    memcpy(copy, values, count * sizeof *values);
    return uh_value_at_rank(copy, count, (count - 1) * percent / 100);
}

/* The recorder does without the maths library. */
static double least_of(double a, double b)
{
    return a < b ? a : b;
}

static bool differ(int64_t a, int64_t b)
{
    return (double)uh_max(a, b) > notable * (double)uh_min(a, b);
}

/* Quartiles do not move until a quarter of the frames are spikes, so those do not hide each other.
 * Noise that is alike on both sides is measured on both. Where there is more of it above, as when
 * many frames have some extra work, the top tenth shows best where that ends. */
static uh_usual noise_of(const sample *s)
{
    int64_t median = quantile(s->values, s->count, 50);
    double below = (double)(median - quantile(s->values, s->count, 25));
    double above = (double)(quantile(s->values, s->count, 75) - median);
    double tail = (double)(quantile(s->values, s->count, 90) - median);
    double even = 7 * least_of((below + above) / 2, 1.4 * least_of(below, above));
    double skewed = least_of(4.5 * above, 2.5 * tail);
    return (uh_usual){median, (int64_t)above,
                      (int64_t)least_of(even > skewed ? even : skewed, 0x1p62)};
}

/* ---- A change of level ---- */

/* A value, unless it is a lone peak, which says nothing of the level. */
static int64_t level_at(const int64_t *values, size_t count, size_t i)
{
    int64_t before = i > 0 ? values[i - 1] : 0;
    int64_t after = i + 1 < count ? values[i + 1] : 0;
    return uh_min(values[i], uh_max(before, after));
}

/* The position of the first frame of a new level, or 0 if the level stays. The lower quartiles of
 * the two ends give the levels, and the change is where the fewest frames are on the wrong side. */
static size_t find_change(const int64_t *values, size_t count)
{
    size_t end = (size_t)uh_min((int64_t)count / 3, ENOUGH_FOR_A_LEVEL);
    if (end < FEWEST_FOR_A_LEVEL)
        return 0;
    int64_t first = quantile(values, end, 25);
    int64_t last = quantile(values + count - end, end, 25);
    const int64_t *lower_end = first < last ? values : values + count - end;
    if ((double)uh_max(first, last) <= notable * (double)quantile(lower_end, end, 40))
        return 0;

    size_t change = 0;
    double misfit = 0;
    double least = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t level = level_at(values, count, i);
        misfit += (double)(llabs(level - first) - llabs(level - last));
        if (misfit < least) {
            least = misfit;
            change = i + 1;
        }
    }
    return change >= FEWEST_FOR_A_LEVEL && count - change >= FEWEST_FOR_A_LEVEL ? change : 0;
}

/* ---- Rhythms ---- */

/* The rhythm whose beats differ the most from the other frames, by the variance that it explains.
 * The highest values are cut down first, so that spikes have no say. */
static rhythm likeliest_rhythm(const sample *s)
{
    int64_t ceiling = quantile(s->values, s->count, 94);
    double cut[UH_NEIGHBOURHOOD];
    double mean = 0;
    for (size_t i = 0; i < s->count; i++) {
        cut[i] = (double)uh_min(s->values[i], ceiling);
        mean += cut[i] / (double)s->count;
    }

    rhythm best = {0};
    double best_score = 0;
    for (size_t period = 2; period <= UH_LONGEST_RHYTHM; period++) {
        for (size_t phase = 0; phase < period; phase++) {
            double surplus = 0;
            size_t beats = 0;
            for (size_t i = phase; i < s->count; i += period, beats++)
                surplus += cut[i] - mean;
            if (beats < FEWEST_BEATS || surplus <= 0)
                continue;
            double score = surplus * surplus / (double)(beats * (s->count - beats));
            if (score > best_score) {
                best = (rhythm){period, phase};
                best_score = score;
            }
        }
    }
    return best;
}

/* If the beats stand clearly above the other frames, levels them, and returns what they added. */
static uh_usual take_out(sample *s, rhythm r)
{
    sample beats = {.count = 0};
    sample others = {.count = 0};
    for (size_t i = 0; i < s->count; i++) {
        sample *home = i % r.period == r.phase ? &beats : &others;
        home->values[home->count++] = s->values[i];
    }
    int64_t on = quantile(beats.values, beats.count, 50);
    int64_t off = quantile(others.values, others.count, 50);
    /* Most of the others may be the beats of another rhythm. */
    int64_t low = quantile(others.values, others.count, 30);
    off = differ(low, off) ? low : off;
    if (on < off || !differ(on, off) ||
        quantile(beats.values, beats.count, 34) - off < (on - off) / 2)
        return (uh_usual){0};

    for (size_t i = r.phase; i < s->count; i += r.period)
        s->values[i] = uh_max(s->values[i] - (on - off), 0);
    uh_usual added = noise_of(&beats);
    added.typical = on - off;
    return added;
}

/* ---- Routine without a rhythm, as from a timer that does not keep step with the frames ---- */

typedef struct chain {
    sample peaks;
    size_t shortest; /* of the steps from one high frame to the next */
    size_t longest;
} chain;

/* Adds the peaks that reach `height`, in one direction from a frame, for as long as they recur. */
static void follow_peaks(const sample *s, size_t at, int direction, int64_t height, chain *c)
{
    size_t step = 1;
    for (size_t i = at + (size_t)direction; i < s->count && step <= UH_LONGEST_RHYTHM;
         i += (size_t)direction, step++) {
        if (s->values[i] < height)
            continue;
        if (step > 1)
            c->peaks.values[c->peaks.count++] = s->values[i];
        c->shortest = step < c->shortest ? step : c->shortest;
        c->longest = step > c->longest ? step : c->longest;
        step = 0;
    }
}

/* What such work adds to a frame, if that is one of its peaks. A timer's peaks are never in
 * successive frames, and the steps between them differ by one frame at most. */
static int64_t recurring_part(const sample *s, size_t at, int64_t base, bool only_a_timer)
{
    if (s->values[at] < base || !differ(s->values[at], base))
        return 0;
    chain c = {.shortest = UH_LONGEST_RHYTHM};
    int64_t height = base + uh_max((s->values[at] - base) / 2, 1);
    follow_peaks(s, at, -1, height, &c);
    follow_peaks(s, at, 1, height, &c);
    bool is_a_timer = c.shortest > 1 && c.longest <= c.shortest + 1;
    if (c.peaks.count < FEWEST_RETURNS || (only_a_timer && !is_a_timer))
        return 0;
    return uh_min(quantile(c.peaks.values, c.peaks.count, 50), s->values[at]) - base;
}

uh_usual uh_usual_at(const int64_t *values, size_t count, size_t at)
{
    size_t change = find_change(values, count);
    size_t first = at < change ? 0 : change;
    sample level = {.count = (at < change ? change : count) - first};
    memcpy(level.values, values + first, level.count * sizeof *values);
    at -= first;

    sample rest = level;
    uh_usual routine = {0};
    for (int i = 0; i < MOST_RHYTHMS; i++) {
        rhythm r = likeliest_rhythm(&rest);
        uh_usual beat = r.period ? take_out(&rest, r) : (uh_usual){0};
        if (beat.typical == 0)
            break;
        if (at % r.period == r.phase)
            routine =
                (uh_usual){uh_min(routine.typical + beat.typical, INT64_MAX / 2),
                           uh_max(routine.spread, beat.spread), uh_max(routine.reach, beat.reach)};
    }

    /* A timer can keep one rhythm for a while and then slip, so it is also sought with the beats
     * in. */
    uh_usual base = noise_of(&rest);
    int64_t recurring = recurring_part(&rest, at, base.typical, false);
    if (recurring == 0 && routine.typical == 0)
        recurring = recurring_part(&level, at, base.typical, true);
    return (uh_usual){base.typical + routine.typical + recurring,
                      uh_max(base.spread, routine.spread), uh_max(base.reach, routine.reach)};
}
