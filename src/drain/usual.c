#include "drain/usual.h"

#include "format/bytes.h"
#include "format/select.h"

#include <stdlib.h>

enum {
    FEWEST_FOR_A_LEVEL = 6, /* frames */
    ENOUGH_FOR_A_LEVEL = 12,
    FEWEST_BEATS = 4, /* that make a rhythm */
    MOST_RHYTHMS = 3,
    FEWEST_SLIPPING_BEATS = 6,
    STALL = 4, /* times the median */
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

/* ---- Steps and drifts ---- */

/* A value, unless it is a lone peak, which says nothing of the level. */
static int64_t level_at(const sample *s, size_t i)
{
    int64_t before = i > 0 ? s->values[i - 1] : 0;
    int64_t after = i + 1 < s->count ? s->values[i + 1] : 0;
    return uh_min(s->values[i], uh_max(before, after));
}

/* The level in the first and the last few frames, by their lower quartiles. */
typedef struct ends {
    size_t length; /* of each; 0 if they do not differ */
    int64_t first;
    int64_t last;
} ends;

static ends ends_of(const sample *s)
{
    size_t length = (size_t)uh_min((int64_t)s->count / 3, ENOUGH_FOR_A_LEVEL);
    if (length < FEWEST_FOR_A_LEVEL)
        return (ends){0};
    const int64_t *tail = s->values + s->count - length;
    ends e = {length, quantile(s->values, length, 25), quantile(tail, length, 25)};
    double lower = (double)quantile(e.first < e.last ? s->values : tail, length, 40);
    return (double)uh_max(e.first, e.last) > notable * lower ? e : (ends){0};
}

/* The position of the first frame of the last level: where the frames are least far, in all, from
 * the level on their side. That distance goes to `*misfit`. */
static size_t fit_step(const sample *s, ends e, double *misfit)
{
    size_t change = 0;
    double gain = 0;
    double best_gain = 0;
    *misfit = 0;
    for (size_t i = 0; i < s->count; i++) {
        int64_t level = level_at(s, i);
        *misfit += (double)llabs(level - e.last);
        gain += (double)(llabs(level - e.last) - llabs(level - e.first));
        if (gain > best_gain) {
            best_gain = gain;
            change = i + 1;
        }
    }
    *misfit -= best_gain;
    return change;
}

/* The frames as they would be without a steady drift from one end to the other, at the level that
 * it has at `at`. Their distance from it goes to `*misfit`. */
static sample fit_drift(const sample *s, ends e, size_t at, double *misfit)
{
    double slope = (double)(e.last - e.first) / (double)(s->count - e.length);
    sample flat = {.count = s->count};
    for (size_t i = 0; i < s->count; i++) {
        double value = (double)s->values[i] + slope * ((double)at - (double)i);
        flat.values[i] = value > 0 ? (int64_t)least_of(value, 0x1p61) : 0;
    }
    int64_t level = quantile(flat.values, flat.count, 25);
    *misfit = 0;
    for (size_t i = 0; i < s->count; i++)
        *misfit += (double)llabs(level_at(&flat, i) - level);
    return flat;
}

/* Leaves only the frames on the same side of a step as `*at`, and takes out a drift. */
static void level_off(sample *s, size_t *at)
{
    for (ends e = ends_of(s); e.length > 0; e = ends_of(s)) {
        double step_misfit;
        double drift_misfit;
        size_t change = fit_step(s, e, &step_misfit);
        sample flat = fit_drift(s, e, *at, &drift_misfit);
        if (drift_misfit < step_misfit) {
            *s = flat;
            return;
        }
        if (change < FEWEST_FOR_A_LEVEL || s->count - change < FEWEST_FOR_A_LEVEL)
            return;
        size_t first = *at < change ? 0 : change;
        s->count = (*at < change ? change : s->count) - first;
        memmove(s->values, s->values + first, s->count * sizeof *s->values);
        *at -= first;
    }
}

/* ---- Rhythms ---- */

/* The rhythm whose beats differ the most from the other frames, by the variance that it explains.
 * The highest values are cut down first, so that spikes have no say. */
static rhythm likeliest_rhythm(const sample *s)
{
    int64_t ceiling = quantile(s->values, s->count, 90);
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
        quantile(beats.values, beats.count, 34) - off < (on - off + 1) / 2)
        return (uh_usual){0};

    for (size_t i = r.phase; i < s->count; i += r.period)
        s->values[i] = uh_max(s->values[i] - (on - off), 0);
    uh_usual added = noise_of(&beats);
    added.typical = on - off;
    return added;
}

/* ---- Timers, which may slip against the frames, or have run only a few times ---- */

typedef struct chain {
    sample peaks;
    size_t shortest; /* of the steps from one to the next */
    size_t longest;
    int ends_reached;
} chain;

/* Adds the frames that reach `height`, in one direction from `at`, for as long as the steps between
 * them differ by one frame at most. Returns false if the very first is out of step. */
static bool follow_peaks(const sample *s, size_t at, int direction, int64_t height, chain *c)
{
    size_t step = 1;
    size_t found = 0;
    size_t i = at + (size_t)direction;
    for (; i < s->count && step <= UH_LONGEST_RHYTHM; i += (size_t)direction, step++) {
        if (s->values[i] < height)
            continue;
        if (step < 2 || step + 1 < c->longest || step > c->shortest + 1)
            return found > 0;
        c->peaks.values[c->peaks.count++] = s->values[i];
        c->shortest = step < c->shortest ? step : c->shortest;
        c->longest = step > c->longest ? step : c->longest;
        found++;
        step = 0;
    }
    c->ends_reached += i >= s->count;
    return true;
}

/* What a timer adds to a frame, if that is one of its peaks. A spike between two of them makes two
 * short steps, and so is not taken for one. */
static int64_t timers_part(const sample *s, size_t at, int64_t base)
{
    if (s->values[at] < base || !differ(s->values[at], base))
        return 0;
    chain c = {.shortest = UH_LONGEST_RHYTHM};
    int64_t height = base + uh_max((s->values[at] - base) / 2, 1);
    if (!follow_peaks(s, at, -1, height, &c) || !follow_peaks(s, at, 1, height, &c))
        return 0;
    bool exact = c.shortest == c.longest;
    size_t enough = exact ? FEWEST_BEATS - (c.ends_reached == 2) : FEWEST_SLIPPING_BEATS;
    if (c.peaks.count + 1 < enough)
        return 0;
    return uh_min(quantile(c.peaks.values, c.peaks.count, 50), s->values[at]) - base;
}

/* ---- Stalls ---- */

/* A long run of very slow frames is no part of the noise that each of them is judged by. */
static void leave_out_stall(sample *s, size_t at)
{
    int64_t value = s->values[at];
    if (value / STALL < quantile(s->values, s->count, 50))
        return;
    size_t first = at;
    size_t end = at + 1;
    while (first > 0 && s->values[first - 1] > value / 2)
        first--;
    while (end < s->count && s->values[end] > value / 2)
        end++;
    if (end - first > 1 && end - first < s->count) {
        memmove(s->values + first, s->values + end, (s->count - end) * sizeof *s->values);
        s->count -= end - first;
    }
}

uh_usual uh_usual_at(const int64_t *values, size_t count, size_t at)
{
    sample level = {.count = count};
    memcpy(level.values, values, count * sizeof *values);
    level_off(&level, &at);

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

    leave_out_stall(&rest, at);
    uh_usual base = noise_of(&rest);
    if (routine.typical == 0)
        routine.typical = timers_part(&level, at, base.typical);
    return (uh_usual){base.typical + routine.typical, uh_max(base.spread, routine.spread),
                      uh_max(base.reach, routine.reach)};
}
