#include "query/stats/stats_scan.h"

#include "query/stats/medians.h"
#include "reader/scan.h"

enum {
    WORKER_MEMORY = 40 << 20, /* for all workers' sums and probes; more timers take more batches */
    MEDIAN_MEMORY = 40 << 20,
    MEDIAN_MEMORY_PER_TIMER = 256, /* on top of that */
    FEW_TIMERS = 2048,             /* their sums and probes stay in the cache */
    AHEAD = 8,                     /* zones by which each fetch from memory precedes its use */
};

#define SKIPPED UINT32_MAX

typedef struct sums {
    uh_wide_sum inclusive_ns;
    uh_wide_sum recursive_ns; /* the part of it that was inside the same timer */
    uh_wide_sum exclusive_ns;
    int64_t outer_end_ns; /* the latest end of an instance in `block` so far */
    uint32_t block;
    uint32_t open;
} sums;

/* A zone that the pass needs, and its timer's place in the batch. */
typedef struct pick {
    uint32_t zone;
    uint32_t place;
} pick;

/* The measuring of some consecutive timers. Nearly always, one batch takes them all. */
typedef struct batch {
    const uh_timers *timers;
    uint32_t first;
    uint32_t count;
    uh_medians *medians; /* a timer has two series: inclusive, then exclusive */
    uh_pass pass;
    uh_visit *add; /* for that pass */
    uh_timer_outlays *outlays;
    uint32_t *place_of; /* by site; SKIPPED if the pass has no use for it */
    unsigned workers;
    sums *sums[UH_MAX_WORKERS];
    GArray *picks[UH_MAX_WORKERS];
} batch;

/* A block's zones come in order of beginning, so one that starts before an earlier one has ended is
 * inside it. */
static inline void add_to_sums(sums *sum, const uh_zone *zone, uint32_t block)
{
    int64_t outer_end_ns = sum->block == block ? sum->outer_end_ns : 0;
    sum->block = block;
    sum->outer_end_ns = uh_max(outer_end_ns, zone->end_ns);
    if (zone->flags & UH_ZONE_ELSEWHERE)
        return;

    uint64_t inclusive_ns = (uint64_t)(zone->end_ns - zone->start_ns);
    sum->inclusive_ns += inclusive_ns;
    sum->exclusive_ns += (uint64_t)zone->self_ns;
    if (zone->start_ns < outer_end_ns)
        sum->recursive_ns += inclusive_ns;
    if (zone->flags & UH_ZONE_UNFINISHED)
        sum->open++;
}

static inline void add_to_probes(uh_probe *pair, uh_medians *medians, const uh_zone *zone)
{
    if (zone->flags & UH_ZONE_ELSEWHERE)
        return;
    uh_probe_add(&pair[0], medians, zone->end_ns - zone->start_ns);
    uh_probe_add(&pair[1], medians, zone->self_ns);
}

/* For the main pass over a few timers, which is nearly all of the work on an ordinary trace. */
static void add_all(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    const batch *b = context;
    uh_medians *medians = b->medians;
    uh_probe *probes = uh_medians_probes(medians, worker);
    sums *all_sums = b->sums[worker];
    const uint32_t *place_of = b->place_of;
    for (const uh_zone *zone = walk->zones, *end = zone + walk->zone_count; zone < end; zone++) {
        size_t place = place_of[zone->site];
        add_to_sums(&all_sums[place], zone, (uint32_t)index);
        add_to_probes(&probes[2 * place], medians, zone);
    }
}

static size_t pick_zones(const batch *b, const uh_walk *walk, pick *picks)
{
    size_t count = 0;
    for (uint32_t i = 0; i < walk->zone_count; i++) {
        uint32_t place = b->place_of[walk->zones[i].site];
        picks[count] = (pick){i, place};
        count += place != SKIPPED;
    }
    return count;
}

/* For any pass. With many timers, each zone's sums, probes and bins are far off in memory, so they
 * are sent for early: first the probes, and then the bins that those point to. */
static void add_picked(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    const batch *b = context;
    uh_probe *probes = uh_medians_probes(b->medians, worker);
    sums *all_sums = b->pass.is_main ? b->sums[worker] : nullptr;
    pick *picks = (pick *)g_array_set_size(b->picks[worker], (guint)walk->zone_count)->data;
    size_t count = pick_zones(b, walk, picks);
    for (size_t i = 0; i < count; i++) {
        if (b->count > FEW_TIMERS && i + 2 * AHEAD < count) {
            size_t far = picks[i + 2 * AHEAD].place;
            __builtin_prefetch(&probes[2 * far], 1);
            __builtin_prefetch(&probes[2 * far + 1], 1);
            if (all_sums)
                __builtin_prefetch(&all_sums[far], 1);
            size_t near = picks[i + AHEAD].place;
            const uh_zone *soon = &walk->zones[picks[i + AHEAD].zone];
            __builtin_prefetch(uh_probe_target(&probes[2 * near], soon->end_ns - soon->start_ns),
                               1);
            __builtin_prefetch(uh_probe_target(&probes[2 * near + 1], soon->self_ns), 1);
        }
        const uh_zone *zone = &walk->zones[picks[i].zone];
        size_t place = picks[i].place;
        if (all_sums)
            add_to_sums(&all_sums[place], zone, (uint32_t)index);
        add_to_probes(&probes[2 * place], b->medians, zone);
    }
}

static void add_with_outlays(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    const batch *b = context;
    b->add(context, worker, index, walk);
    uh_timer_outlays_add(b->outlays, worker, walk);
}

static void run_pass(batch *b, const uh_selection *selection)
{
    for (guint site = 0; site < selection->trace->sites->len; site++) {
        size_t place = b->timers->of_site[site] - b->first;
        bool is_wanted = place < b->count && !(uh_medians_is_settled(b->medians, 2 * place) &&
                                               uh_medians_is_settled(b->medians, 2 * place + 1));
        b->place_of[site] = is_wanted ? (uint32_t)place : SKIPPED;
    }
    bool is_plain = b->pass.is_main && b->timers->count <= FEW_TIMERS;
    b->add = is_plain ? add_all : add_picked;
    bool with_outlays = b->outlays && b->pass.is_main && b->first == 0;
    uh_scan(selection, b->pass.share, b->workers, with_outlays ? add_with_outlays : b->add, b);
}

static uh_measure measure_of(uh_spread spread, uh_wide_sum sum_ns, uh_wide_sum total_ns)
{
    return (uh_measure){
        .total_ns = uh_narrow_sum(total_ns),
        .min_ns = spread.min,
        .max_ns = spread.max,
        .mean_ns = uh_mean(sum_ns, spread.count),
        .median_ns = spread.median,
    };
}

static uh_timer_figures figures_of(const batch *b, size_t place)
{
    uh_spread inclusive = uh_medians_result(b->medians, 2 * place);
    uh_spread exclusive = uh_medians_result(b->medians, 2 * place + 1);
    if (inclusive.count == 0 || exclusive.count == 0)
        return (uh_timer_figures){};
    sums all = {};
    int64_t open = 0;
    for (unsigned worker = 0; worker < b->workers; worker++) {
        const sums *sum = &b->sums[worker][place];
        all.inclusive_ns += sum->inclusive_ns;
        all.recursive_ns += sum->recursive_ns;
        all.exclusive_ns += sum->exclusive_ns;
        open += sum->open;
    }
    return (uh_timer_figures){
        .count = inclusive.count,
        .open = open,
        .inclusive = measure_of(inclusive, all.inclusive_ns, all.inclusive_ns - all.recursive_ns),
        .exclusive = measure_of(exclusive, all.exclusive_ns, all.exclusive_ns),
    };
}

/* `zones` is about as many as the batch's timers can have. Returns how many they had. */
static uint64_t run_batch(batch *b, const uh_selection *selection, uint64_t zones,
                          uh_timer_figures *figures)
{
    size_t memory = MEDIAN_MEMORY + (size_t)b->count * MEDIAN_MEMORY_PER_TIMER;
    b->medians = uh_medians_new(2 * (size_t)b->count, 2 * zones, b->workers, memory);
    for (unsigned worker = 0; worker < b->workers; worker++) {
        b->sums[worker] = g_aligned_alloc0(b->count, sizeof(sums), UH_CACHE_LINE);
        b->picks[worker] = g_array_new(FALSE, FALSE, sizeof(pick));
    }
    for (b->pass = (uh_pass){}; uh_medians_next_pass(b->medians, &b->pass);)
        run_pass(b, selection);

    uint64_t found = 0;
    for (size_t place = 0; place < b->count; place++) {
        figures[b->first + place] = figures_of(b, place);
        found += (uint64_t)figures[b->first + place].count;
    }
    for (unsigned worker = 0; worker < b->workers; worker++) {
        g_aligned_free(b->sums[worker]);
        g_array_unref(b->picks[worker]);
    }
    uh_medians_free(b->medians);
    return found;
}

uh_timer_figures *uh_measure_timers(const uh_question *question, const uh_timers *timers,
                                    uh_timer_outlays *outlays)
{
    uh_selection selection =
        uh_select(question->trace, question->request->window, question->tracks);
    g_autofree uint32_t *place_of = g_new(uint32_t, question->trace->sites->len);
    batch b = {.timers = timers, .outlays = outlays, .place_of = place_of};
    b.workers = CLAMP(selection.blocks->len, 1, uh_worker_count());
    uint32_t most = WORKER_MEMORY / b.workers / (uint32_t)(sizeof(sums) + 2 * sizeof(uh_probe));
    uint32_t batches = (timers->count + most - 1) / most;

    uh_timer_figures *figures = g_new(uh_timer_figures, timers->count);
    for (uint64_t zones = selection.zones; batches > 0; batches--, b.first += b.count) {
        b.count = (timers->count - b.first) / batches;
        uint64_t found = run_batch(&b, &selection, zones, figures);
        zones -= MIN(found, zones);
    }
    uh_selection_free(&selection);
    return figures;
}
