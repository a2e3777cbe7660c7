#include "query/medians.h"

#include "format/block.h"
#include "query/rank.h"

#include <glib.h>
#include <math.h>
#include <stdatomic.h>

enum {
    FEW_SAMPLES = 48,    /* too few to tell where a median lies */
    MIN_BINS = 8,        /* so that each pass narrows the range, however little memory there is */
    COARSE_BINS = 4096,  /* enough when another pass follows anyway */
    FIRST_ROOM = 2,      /* of kept values, as a power of two */
    OVERFLOWED = 0xff,   /* in place of the room: a value could not be kept */
    SAMPLE_AT_MOST = 16, /* one value in this many */
};

typedef struct series {
    int64_t low; /* the range to watch */
    int64_t high;
    uint64_t expected; /* values in it */
    uint16_t per_mille;
    bool needs_bins; /* keeping its values was tried, and ran out of memory */
    bool settled;
    uh_spread spread;
} series;

struct uh_medians {
    series *series;
    size_t count;
    uint64_t values;
    uh_probe *probes; /* by worker, then by series */
    unsigned workers;
    uint64_t *bins;                    /* of all probes */
    uint64_t slots;                    /* the budget */
    atomic_int_fast64_t slots_to_keep; /* relaxed: it guards no data */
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
    if (probe->room == OVERFLOWED)
        return;
    if (!probe->slots || probe->used >> probe->room) {
        probe->room = probe->slots ? probe->room + 1 : FIRST_ROOM;
        int64_t room = (int64_t)1 << probe->room;
        int64_t more = room - probe->used;
        if (atomic_fetch_sub_explicit(&medians->slots_to_keep, more, memory_order_relaxed) < more) {
            atomic_fetch_add_explicit(&medians->slots_to_keep, more, memory_order_relaxed);
            probe->room = OVERFLOWED;
            return;
        }
        probe->slots = g_renew(uint64_t, probe->slots, (size_t)room);
    }
    probe->slots[probe->used++] = (uint64_t)value;
}

/* ---- Planning a pass ---- */

/* Slots that settle a series in one pass: with a bin for each value, or by keeping them all in
 * arrays that may be half empty. */
static uint64_t slots_for_bins(const uh_medians *medians, const series *s)
{
    return MIN((uint64_t)(s->high - s->low) + 1, medians->slots + 1) * medians->workers;
}

static uint64_t slots_for_keeping(const series *s)
{
    return s->needs_bins ? UINT64_MAX : 2 * s->expected;
}

static uint64_t slots_needed(const uh_medians *medians, const series *s)
{
    return s->settled ? 0 : MIN(slots_for_bins(medians, s), slots_for_keeping(s));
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

static uh_probe plan_probe(const uh_medians *medians, const series *s, uint64_t share)
{
    uh_probe probe = {.low = s->low, .span = (uint64_t)(s->high - s->low), .min = INT64_MAX};
    if (s->settled)
        return probe;
    uint64_t bins = probe.span + 1;
    if (slots_needed(medians, s) > share)
        bins = CLAMP(share / medians->workers, MIN_BINS, COARSE_BINS);
    else
        probe.keeps = slots_for_keeping(s) < slots_for_bins(medians, s);
    if (!probe.keeps) {
        while (probe.span >> probe.shift >= bins)
            probe.shift++;
        probe.used = (uint32_t)(probe.span >> probe.shift) + 1;
        probe.span = ((uint64_t)probe.used << probe.shift) - 1;
    }
    return probe;
}

static void free_slots(uh_medians *medians)
{
    for (size_t i = 0; i < medians->workers * medians->count; i++) {
        if (medians->probes[i].keeps)
            g_free(medians->probes[i].slots);
    }
    g_free(medians->bins);
}

static void plan_pass(uh_medians *medians)
{
    free_slots(medians);
    uint64_t share = fair_share(medians);
    size_t bins = 0;
    for (size_t i = 0; i < medians->count; i++) {
        uh_probe *probe = probe_of(medians, 0, i);
        *probe = plan_probe(medians, &medians->series[i], share);
        bins += probe->keeps ? 0 : probe->used + 1;
    }

    /* A worker's bins lie together, and away from the others', so that no cache line is shared. */
    enum {
        CACHE_LINE_SLOTS = 16
    };
    medians->bins = g_new0(uint64_t, (bins + CACHE_LINE_SLOTS) * medians->workers);
    for (unsigned worker = 0; worker < medians->workers; worker++) {
        uint64_t *next = medians->bins + worker * (bins + CACHE_LINE_SLOTS);
        for (size_t i = 0; i < medians->count; i++) {
            uh_probe *probe = probe_of(medians, worker, i);
            *probe = *probe_of(medians, 0, i);
            if (!probe->keeps) {
                probe->slots = next;
                next += probe->used + 1;
            }
        }
    }
    int64_t left = (int64_t)medians->slots - (int64_t)(bins * medians->workers);
    atomic_store_explicit(&medians->slots_to_keep, uh_max(left, (int64_t)medians->slots / 4),
                          memory_order_relaxed);
}

uh_medians *uh_medians_new(size_t count, uint64_t values, unsigned workers, size_t memory)
{
    uh_medians *medians = g_new0(uh_medians, 1);
    medians->series = g_new(series, count);
    medians->count = count;
    medians->values = values;
    medians->probes = g_new0(uh_probe, workers * count);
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
    g_free(medians->probes);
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
        for (uint32_t i = 0; i < probe->used; i++)
            *next++ = (int64_t)probe->slots[i];
    }
    return values;
}

static double sample_share(const uh_medians *medians)
{
    if (medians->values <= medians->slots / 2)
        return 1;
    return MIN(1.0 / SAMPLE_AT_MOST, (double)medians->slots / 4 / (double)medians->values);
}

/* Takes the widest range around the sample's median that is affordable, but none so narrow that
 * chance alone could put the true median outside it. */
static void place_range(uh_medians *medians, size_t index, double share, uint64_t affordable)
{
    series *s = &medians->series[index];
    size_t count;
    g_autofree int64_t *values = gather_kept(medians, index, &count);
    s->expected = (uint64_t)((double)count / share);
    if (count < FEW_SAMPLES || slots_needed(medians, s) <= affordable / 16)
        return;

    double aim = s->per_mille / 1000.0;
    double narrowest = (0.01 + 2.5 / sqrt((double)count)) * 2 * sqrt(aim * (1 - aim));
    for (int halvings = 0;; halvings++) {
        double margin = MAX(ldexp(0.96 * MIN(aim, 1 - aim), -halvings), narrowest);
        double from = (aim - margin) * (double)count;
        double to = (aim + margin) * (double)count;
        s->low = from < 0 ? 0 : uh_value_at_rank(values, count, (size_t)from);
        s->high =
            to >= (double)count ? UH_MAX_TIME - 1 : uh_value_at_rank(values, count, (size_t)to);
        s->expected = (uint64_t)((to - from) / share);
        if (margin <= narrowest || slots_needed(medians, s) <= affordable)
            break;
    }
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
    /* A quarter of the memory is left for the series that the sample missed. */
    for (size_t i = 0; i < medians->count; i++) {
        if (seen[i] > 0) {
            double part = 0.5 / series_seen + 0.25 * (double)seen[i] / total;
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
            int64_t low = plan->low + (int64_t)(bin << plan->shift);
            narrow(&medians->series[index], low, low + (((int64_t)1 << plan->shift) - 1), count);
            return true;
        }
        *rank -= count;
    }
    return false;
}

static bool search_kept(uh_medians *medians, size_t index, uint64_t *rank)
{
    series *s = &medians->series[index];
    for (unsigned worker = 0; worker < medians->workers; worker++)
        s->needs_bins |= probe_of(medians, worker, index)->room == OVERFLOWED;
    if (s->needs_bins) {
        narrow(s, s->low, s->high, (uint64_t)s->spread.count);
        return true;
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
    s->needs_bins = false;
    if (!(plan->keeps ? search_kept(medians, index, &rank) : search_bins(medians, index, &rank)))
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

uh_spread uh_medians_result(const uh_medians *medians, size_t index)
{
    return medians->series[index].spread;
}
