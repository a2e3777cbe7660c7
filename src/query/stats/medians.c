#include "query/stats/medians.h"

#include "format/block.h"
#include "query/rank.h"

#include <glib.h>
#include <math.h>
#include <stdatomic.h>

enum {
    MIN_BINS = 8,       /* so that each pass narrows the range, however little memory there is */
    COARSE_BINS = 4096, /* enough when another pass follows anyway */
    SPARE_BINS = 32,    /* times as many as evenly spread values would need */
    WIDE_RATIO = 4,     /* of a range's ends, beyond which coarse bins grow with the values */
    /* Values are kept in chunks, whose last slot holds the place of the chunk before. */
    CHUNK_SLOTS = UH_CACHE_LINE / sizeof(uint64_t),
    CHUNK_VALUES = CHUNK_SLOTS - 1,
    SAMPLE_AT_MOST = 16, /* one value in this many */
    FEW_SAMPLES = 4,     /* too few for their extremes to say where a median lies */
    MANY_SAMPLES = 48,   /* enough to narrow a range with next to no risk of a miss */
    TRIFLE = 16, /* a series that needs this many times less than it may have takes no risk */
    GUARD_SLOTS = 2 * CHUNK_SLOTS, /* between workers; lines are fetched in pairs */
};

/* Parts of the memory. After a sample, the series that it saw share the first two. */
static const double shared_evenly = 0.5;
static const double shared_by_count = 0.25;
static const double left_for_keeping = 0.25; /* at the least, for the series that it missed */
static const double taken_by_sample = 0.25;

/* A range reaches this far to either side of the sample's median, in parts of the sample: at most
 * nearly to its ends; at least five standard errors, and a little more because a sample is taken in
 * runs, whose values are alike. */
static const double widest_margin = 0.48;
static const double standard_errors = 5;
static const double margin_for_runs = 0.01;

typedef struct series {
    int64_t low; /* the range to watch */
    int64_t high;
    uint64_t expected; /* values in it */
    uint16_t per_mille;
    bool settled;
    uh_spread spread;
} series;

struct uh_medians {
    series *series;
    size_t count;
    uint64_t values;
    uh_probe *probes; /* by worker, then by series */
    unsigned workers;
    uint64_t slots;   /* the budget */
    uint64_t *bins;   /* of all probes */
    uint64_t *chunks; /* likewise */
    size_t chunk_count;
    atomic_size_t next_chunk; /* relaxed: it only hands out numbers */
};

uh_probe *uh_medians_probes(uh_medians *medians, unsigned worker)
{
    return medians->probes + worker * medians->count;
}

static uh_probe *probe_of(uh_medians *medians, unsigned worker, size_t index)
{
    return uh_medians_probes(medians, worker) + index;
}

void uh_probe_keep(uh_probe *probe, uh_medians *medians, int64_t value)
{
    if (probe->overflowed)
        return;
    uint32_t slot = probe->used % CHUNK_VALUES;
    if (slot == 0) {
        size_t next = atomic_fetch_add_explicit(&medians->next_chunk, 1, memory_order_relaxed);
        probe->overflowed = next >= medians->chunk_count;
        if (probe->overflowed)
            return;
        uint64_t *chunk = medians->chunks + next * CHUNK_SLOTS;
        chunk[CHUNK_VALUES] = probe->slots ? (uint64_t)(probe->slots - medians->chunks) : 0;
        probe->slots = chunk;
    }
    probe->slots[slot] = (uint64_t)value;
    probe->used++;
}

void uh_medians_add_to_all(uh_medians *medians, unsigned worker, const int64_t *values,
                           size_t count)
{
    int64_t inside[UH_MEDIANS_BATCH] = {};
    int64_t min = INT64_MAX;
    int64_t max = 0;
    for (size_t i = 0; i < count; i++) {
        min = uh_min(min, values[i]);
        max = uh_max(max, values[i]);
    }
    for (size_t index = 0; index < medians->count; index++) {
        if (medians->series[index].settled)
            continue;
        uh_probe *probe = probe_of(medians, worker, index);
        size_t inside_count = 0;
        uint64_t below = 0;
        for (size_t i = 0; i < count; i++) {
            below += values[i] < probe->low;
            inside[inside_count] = values[i];
            inside_count += (uint64_t)(values[i] - probe->low) <= probe->span;
        }
        for (size_t i = 0; i < inside_count; i++)
            uh_probe_add(probe, medians, inside[i]);
        probe->count += count - inside_count;
        probe->below += below;
        probe->min = uh_min(probe->min, min);
        probe->max = uh_max(probe->max, max);
    }
}

/* ---- Planning a pass ---- */

/* Slots that settle a series in one pass: with a bin for each value, or by keeping them all. */
static uint64_t slots_for_bins(const uh_medians *medians, const series *s)
{
    return MIN((uint64_t)(s->high - s->low) + 1, medians->slots + 1) * medians->workers;
}

static uint64_t slots_for_keeping(uint64_t values)
{
    return values + values / CHUNK_VALUES;
}

static uint64_t slots_needed(const uh_medians *medians, const series *s)
{
    return s->settled ? 0 : MIN(slots_for_bins(medians, s), slots_for_keeping(s->expected));
}

/* The most slots that any one series may have, if all that need fewer get what they need. */
static uint64_t fair_share(const uh_medians *medians)
{
    uint64_t share = medians->slots;
    for (; share > 1; share -= share / 4 + 1) {
        uint64_t total = 0;
        for (size_t i = 0; i < medians->count && total <= medians->slots; i++)
            total += MIN(slots_needed(medians, &medians->series[i]), share);
        if (total <= medians->slots)
            break;
    }
    return share;
}

static void plan_bins(uh_probe *probe, uint64_t bins)
{
    uint64_t width = probe->span;
    int64_t high = probe->low + (int64_t)probe->span;
    if (width >= bins && high / WIDE_RATIO > probe->low) {
        probe->mode = UH_PROBE_GROWING;
        width = uh_logarithm(high) - uh_logarithm(probe->low);
    }
    while (width >> probe->shift >= bins)
        probe->shift++;
    probe->used = (uint32_t)(width >> probe->shift) + 1;
    if (probe->mode == UH_PROBE_EVEN)
        probe->span = ((uint64_t)probe->used << probe->shift) - 1;
}

/* Fewer bins are quicker to count in, and there need only be enough to keep one's values next. */
static uint64_t coarse_bins(const uh_medians *medians, const series *s, uint64_t share)
{
    uint64_t enough = SPARE_BINS * MIN(s->expected / MAX(share, 1) + 1, COARSE_BINS);
    return CLAMP(MIN(enough, share / medians->workers), MIN_BINS, COARSE_BINS);
}

static uh_probe plan_probe(const uh_medians *medians, const series *s, uint64_t share)
{
    uh_probe probe = {.low = s->low, .span = (uint64_t)(s->high - s->low), .min = INT64_MAX};
    if (s->settled)
        return probe;
    if (slots_needed(medians, s) > share)
        plan_bins(&probe, coarse_bins(medians, s, share));
    else if (slots_for_bins(medians, s) <= slots_for_keeping(s->expected))
        plan_bins(&probe, probe.span + 1);
    else
        probe.mode = UH_PROBE_KEEPS;
    return probe;
}

static bool keeps(const uh_probe *probe)
{
    return probe->mode == UH_PROBE_KEEPS;
}

static void free_slots(uh_medians *medians)
{
    g_aligned_free(medians->chunks);
    g_free(medians->bins);
}

static void plan_pass(uh_medians *medians)
{
    free_slots(medians);
    uint64_t share = fair_share(medians);
    size_t bins = 0;
    size_t keepers = 0;
    uint64_t to_keep = 0;
    for (size_t i = 0; i < medians->count; i++) {
        uh_probe *probe = probe_of(medians, 0, i);
        *probe = plan_probe(medians, &medians->series[i], share);
        bins += keeps(probe) ? 0 : probe->used + 1;
        keepers += keeps(probe);
        to_keep += keeps(probe) ? slots_for_keeping(medians->series[i].expected) : 0;
    }

    /* A worker's bins lie together, and away from the others', so that no cache line is shared. */
    medians->bins = g_new0(uint64_t, (bins + GUARD_SLOTS) * medians->workers);
    for (unsigned worker = 0; worker < medians->workers; worker++) {
        uint64_t *next = medians->bins + worker * (bins + GUARD_SLOTS);
        for (size_t i = 0; i < medians->count; i++) {
            uh_probe *probe = probe_of(medians, worker, i);
            *probe = *probe_of(medians, 0, i);
            if (!keeps(probe)) {
                probe->slots = next;
                next += probe->used + 1;
            }
        }
    }

    /* There is room for all that is expected, though each probe leaves its last chunk part empty.
     */
    uint64_t left = medians->slots - MIN(bins * medians->workers, medians->slots);
    left = MAX(left, to_keep + (uint64_t)(left_for_keeping * (double)medians->slots));
    /* A small trace has no use for the whole budget. `values` is only a guess, hence twice that. */
    left = MIN(left, to_keep + slots_for_keeping(2 * MIN(medians->values, left)));
    medians->chunk_count = left / CHUNK_SLOTS + keepers * (medians->workers + 1);
    medians->chunks = g_aligned_alloc(medians->chunk_count, UH_CACHE_LINE, UH_CACHE_LINE);
    atomic_store_explicit(&medians->next_chunk, 0, memory_order_relaxed);
}

uh_medians *uh_medians_new(size_t count, uint64_t values, unsigned workers, size_t memory)
{
    uh_medians *medians = g_new0(uh_medians, 1);
    medians->series = g_new(series, count);
    medians->count = count;
    medians->values = values;
    medians->probes = g_aligned_alloc0(workers * count, sizeof(uh_probe), UH_CACHE_LINE);
    medians->workers = workers;
    medians->slots = memory / sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        medians->series[i] = (series){.high = UH_MAX_TIME - 1, .per_mille = 500};
    return medians;
}

void uh_medians_aim(uh_medians *medians, size_t index, unsigned per_mille)
{
    medians->series[index].per_mille = (uint16_t)per_mille;
}

void uh_medians_free(uh_medians *medians)
{
    free_slots(medians);
    g_free(medians->series);
    g_aligned_free(medians->probes);
    g_free(medians);
}

/* ---- Learning from a pass ---- */

/* The values that all workers kept. The caller frees them. */
static int64_t *gather_kept(uh_medians *medians, size_t index, size_t *count)
{
    *count = 0;
    for (unsigned worker = 0; worker < medians->workers; worker++)
        *count += probe_of(medians, worker, index)->used;
    int64_t *values = g_new(int64_t, *count + 1);
    int64_t *next = values;
    for (unsigned worker = 0; worker < medians->workers; worker++) {
        const uh_probe *probe = probe_of(medians, worker, index);
        const uint64_t *chunk = probe->slots;
        for (uint32_t left = probe->used; left > 0; chunk = medians->chunks + chunk[CHUNK_VALUES]) {
            uint32_t held = (left - 1) % CHUNK_VALUES + 1;
            memcpy(next, chunk, held * sizeof *next);
            next += held;
            left -= held;
        }
    }
    return values;
}

static double sample_share(const uh_medians *medians)
{
    if (medians->values <= (uint64_t)(shared_evenly * (double)medians->slots))
        return 1;
    return MIN(1.0 / SAMPLE_AT_MOST,
               taken_by_sample * (double)medians->slots / (double)medians->values);
}

/* Takes the widest range around the sample's median that is affordable, but none so narrow that
 * chance alone could put the true median outside it. */
static void place_range(uh_medians *medians, size_t index, double share, uint64_t affordable)
{
    series *s = &medians->series[index];
    if (slots_needed(medians, s) <= affordable / TRIFLE)
        return;
    size_t count;
    g_autofree int64_t *values = gather_kept(medians, index, &count);
    if (count == 0)
        return;

    /* Both margins are those of a median, and shrink toward either end. */
    double aim = s->per_mille / 1000.0;
    double widest = 2 * MIN(aim, 1 - aim) * widest_margin;
    double narrowest =
        sqrt(aim * (1 - aim)) * (standard_errors / sqrt((double)count) + 2 * margin_for_runs);
    for (int halvings = 0;; halvings++) {
        double margin = MAX(ldexp(widest, -halvings), narrowest);
        double from = (aim - margin) * (double)count;
        double to = (aim + margin) * (double)count;
        s->low = from < 0 ? 0 : uh_value_at_rank(values, count, (size_t)from);
        s->high =
            to >= (double)count ? UH_MAX_TIME - 1 : uh_value_at_rank(values, count, (size_t)to);
        s->expected = (uint64_t)((MIN(to, (double)count) - MAX(from, 0)) / share);
        if (slots_needed(medians, s) <= affordable)
            return;
        if (margin <= narrowest)
            break;
    }

    /* Another pass is likely now in any case, so a miss costs little and finer bins gain much. */
    s->low = uh_max(s->low, uh_value_at_rank(values, count, 0));
    s->high = uh_min(s->high, uh_value_at_rank(values, count, count - 1));
}

static void end_sample(uh_medians *medians, double share)
{
    g_autofree uint64_t *seen = g_new0(uint64_t, medians->count);
    double total = 0;
    double series_seen = 0;
    for (size_t i = 0; i < medians->count; i++) {
        for (unsigned worker = 0; worker < medians->workers; worker++)
            seen[i] += probe_of(medians, worker, i)->count;
        total += (double)seen[i];
        series_seen += seen[i] > 0;
    }

    double shared = (shared_evenly + shared_by_count) * (double)medians->slots;
    bool all_fit = (double)slots_for_keeping((uint64_t)(total / share)) <= shared;
    for (size_t i = 0; i < medians->count; i++) {
        medians->series[i].expected = (uint64_t)((double)seen[i] / share);
        if (seen[i] >= (all_fit ? MANY_SAMPLES : FEW_SAMPLES)) {
            double part = shared_evenly / series_seen + shared_by_count * (double)seen[i] / total;
            place_range(medians, i, share, (uint64_t)(part * (double)medians->slots));
        }
    }
}

static void narrow(series *s, int64_t low, int64_t high, uint64_t expected)
{
    s->low = uh_max(low, s->spread.min);
    s->high = uh_min(high, s->spread.max);
    s->expected = expected;
    s->settled = s->low >= s->high;
    s->spread.median = s->low;
}

/* The least value in the range that goes to this bin or a later one, or the value past the range.
 */
static int64_t start_of_bin(const uh_probe *plan, uint64_t bin)
{
    uint64_t low = 0;
    for (uint64_t high = plan->span + 1; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (uh_probe_bin(plan, plan->low + (int64_t)middle) < bin)
            low = middle + 1;
        else
            high = middle;
    }
    return plan->low + (int64_t)low;
}

/* Each of these two narrows the range to the value of a rank, counted from the range's start. If
 * that is above the range, it takes the values inside off the rank and returns false. */

static bool search_bins(uh_medians *medians, size_t index, uint64_t *rank)
{
    const uh_probe *plan = probe_of(medians, 0, index);
    for (uint64_t bin = 0; bin < plan->used; bin++) {
        uint64_t count = 0;
        for (unsigned worker = 0; worker < medians->workers; worker++)
            count += probe_of(medians, worker, index)->slots[bin];
        if (*rank < count) {
            narrow(&medians->series[index], start_of_bin(plan, bin),
                   start_of_bin(plan, bin + 1) - 1, count);
            return true;
        }
        *rank -= count;
    }
    return false;
}

static bool search_kept(uh_medians *medians, size_t index, uint64_t *rank)
{
    series *s = &medians->series[index];
    for (unsigned worker = 0; worker < medians->workers; worker++) {
        if (probe_of(medians, worker, index)->overflowed) {
            narrow(s, s->low, s->high, (uint64_t)s->spread.count);
            return true;
        }
    }

    size_t count;
    g_autofree int64_t *values = gather_kept(medians, index, &count);
    if (*rank >= count) {
        *rank -= count;
        return false;
    }
    int64_t median = uh_value_at_rank(values, count, *rank);
    narrow(s, median, median, 1);
    return true;
}

static void learn(uh_medians *medians, size_t index)
{
    series *s = &medians->series[index];
    uint64_t below = 0;
    s->spread = (uh_spread){.min = INT64_MAX};
    for (unsigned worker = 0; worker < medians->workers; worker++) {
        const uh_probe *probe = probe_of(medians, worker, index);
        s->spread.count += (int64_t)probe->count;
        s->spread.min = uh_min(s->spread.min, probe->min);
        s->spread.max = uh_max(s->spread.max, probe->max);
        below += probe->below;
    }
    if (s->spread.count == 0) {
        *s = (series){.settled = true};
        return;
    }

    const uh_probe *plan = probe_of(medians, 0, index);
    uint64_t middle = uh_percentile_rank((uint64_t)s->spread.count, s->per_mille);
    if (middle < below) {
        narrow(s, 0, plan->low - 1, below);
        return;
    }
    uint64_t rank = middle - below;
    if (!(keeps(plan) ? search_kept(medians, index, &rank) : search_bins(medians, index, &rank)))
        narrow(s, plan->low + (int64_t)plan->span + 1, INT64_MAX,
               (uint64_t)s->spread.count - (middle - rank));
}

/* Returns whether all series are settled. */
static bool end_pass(uh_medians *medians)
{
    bool all_settled = true;
    for (size_t i = 0; i < medians->count; i++) {
        if (!medians->series[i].settled)
            learn(medians, i);
        all_settled &= medians->series[i].settled;
    }
    return all_settled;
}

bool uh_medians_next_pass(uh_medians *medians, uh_pass *pass)
{
    if (pass->share == 0) {
        double share = sample_share(medians);
        *pass = (uh_pass){share, .is_main = share == 1};
    } else if (pass->share < 1) {
        end_sample(medians, pass->share);
        *pass = (uh_pass){1, .is_main = true};
    } else if (end_pass(medians)) {
        return false;
    } else {
        pass->is_main = false;
    }
    plan_pass(medians);
    return true;
}

bool uh_medians_is_settled(const uh_medians *medians, size_t index)
{
    return medians->series[index].settled;
}

uh_spread uh_medians_result(const uh_medians *medians, size_t index)
{
    return medians->series[index].spread;
}
