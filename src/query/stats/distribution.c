#include "query/stats/distribution.h"

enum {
    /* With a slot for each duration, a sample is taken, which is quicker than keeping them all. */
    LEAST_MEMORY = 256 << 10,
    MOST_MEMORY = 32 << 20,
    MOST_BUCKETS = 16,
    MOST_RUNGS = 26,
    MOST_EDGES = 18 * MOST_RUNGS + 2,
    SIGNIFICANT_BITS = 6, /* of a duration, which pick the first cell that it may be in */
    SHORTCUTS = 64 << SIGNIFICANT_BITS,
};

const uh_distribution uh_no_durations = {
    .mean_ns = UH_ABSENT,
    .min_ns = UH_ABSENT,
    .p50_ns = UH_ABSENT,
    .p90_ns = UH_ABSENT,
    .p95_ns = UH_ABSENT,
    .p99_ns = UH_ABSENT,
    .p999_ns = UH_ABSENT,
    .max_ns = UH_ABSENT,
};

static const struct {
    unsigned per_mille;
    size_t offset;
} percentiles[] = {
    {500, offsetof(uh_distribution, p50_ns)},  {900, offsetof(uh_distribution, p90_ns)},
    {950, offsetof(uh_distribution, p95_ns)},  {990, offsetof(uh_distribution, p99_ns)},
    {999, offsetof(uh_distribution, p999_ns)},
};

/* Round numbers that grow about geometrically, as durations have a long tail. A ladder has these
 * rungs in each power of ten, in hundredths. */
typedef int16_t ladder[MOST_RUNGS + 1];

static const ladder ladders[] = {
    {100, 110, 120, 130, 140, 150, 160, 170, 180, 200, 220, 240,
     260, 280, 300, 330, 360, 400, 450, 500, 600, 700, 800, 900},
    {100, 125, 150, 200, 250, 300, 400, 500, 600, 800},
    {100, 150, 200, 300, 500, 700},
    {100, 200, 500},
    {100},
};

/* Which ladder fits is known only at the end, so durations are counted in cells between these. */
static const ladder all_rungs = {100, 110, 120, 125, 130, 140, 150, 160, 170, 180, 200, 220, 240,
                                 250, 260, 280, 300, 330, 360, 400, 450, 500, 600, 700, 800, 900};

typedef struct counts {
    size_t waiting;
    int64_t batch[UH_MEDIANS_BATCH];
    uh_wide_sum total_ns;
    int64_t in_cell[MOST_EDGES];
} counts;

struct uh_gauge {
    uh_medians *medians; /* a series for each percentile */
    bool counting;
    int64_t edges[MOST_EDGES]; /* of the cells */
    uint16_t shortcuts[SHORTCUTS];
    unsigned workers;
    counts counts[]; /* by worker */
};

/* Fills `edges` with 0, the rungs from 10 ns up, and INT64_MAX. */
static void climb(const ladder rungs, int64_t *edges)
{
    *edges++ = 0;
    for (uh_wide_sum scale = 1;; scale *= 10) {
        for (const int16_t *rung = rungs; *rung; rung++) {
            *edges++ = (int64_t)MIN((uh_wide_sum)*rung * scale / 10, INT64_MAX);
            if (edges[-1] == INT64_MAX)
                return;
        }
    }
}

static size_t shortcut_of(int64_t duration_ns)
{
    unsigned dropped = g_bit_storage((uint64_t)duration_ns >> SIGNIFICANT_BITS);
    return dropped << SIGNIFICANT_BITS | (uint64_t)duration_ns >> dropped;
}

uh_gauge *uh_gauge_new(uint64_t most, unsigned workers)
{
    uh_gauge *gauge = g_malloc0(sizeof *gauge + workers * sizeof(counts));
    gauge->workers = workers;
    size_t series = UH_COUNT(percentiles);
    size_t memory = CLAMP(most * sizeof(int64_t), LEAST_MEMORY, MOST_MEMORY);
    gauge->medians = uh_medians_new(series, series * most, workers, memory);
    for (size_t i = 0; i < series; i++)
        uh_medians_aim(gauge->medians, i, percentiles[i].per_mille);

    climb(all_rungs, gauge->edges);
    size_t next = 0;
    for (uint16_t cell = 0; gauge->edges[cell] < INT64_MAX; cell++) {
        while (next <= shortcut_of(gauge->edges[cell + 1]))
            gauge->shortcuts[next++] = cell;
    }
    return gauge;
}

static void take_batch(uh_gauge *gauge, unsigned worker)
{
    counts *mine = &gauge->counts[worker];
    size_t count = mine->waiting;
    mine->waiting = 0;
    uh_medians_add_to_all(gauge->medians, worker, mine->batch, count);
    if (!gauge->counting)
        return;

    uh_wide_sum total_ns = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t duration_ns = mine->batch[i];
        size_t cell = gauge->shortcuts[shortcut_of(duration_ns)];
        while (duration_ns >= gauge->edges[cell + 1])
            cell++;
        mine->in_cell[cell]++;
        total_ns += (uint64_t)duration_ns;
    }
    mine->total_ns += total_ns;
}

void uh_gauge_add(uh_gauge *gauge, unsigned worker, int64_t duration_ns)
{
    counts *mine = &gauge->counts[worker];
    mine->batch[mine->waiting++] = duration_ns;
    if (mine->waiting == UH_MEDIANS_BATCH)
        take_batch(gauge, worker);
}

bool uh_gauge_next_pass(uh_gauge *gauge, uh_pass *pass)
{
    for (unsigned worker = 0; worker < gauge->workers; worker++)
        take_batch(gauge, worker);
    bool more = uh_medians_next_pass(gauge->medians, pass);
    gauge->counting = pass->is_main;
    return more;
}

static GArray *make_buckets(const uh_gauge *gauge, const ladder rungs, uh_spread spread)
{
    int64_t edges[MOST_EDGES];
    climb(rungs, edges);
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(uh_bucket));
    size_t cell = 0;
    for (const int64_t *edge = edges; edge[0] <= spread.max; edge++) {
        uh_bucket bucket = {edge[0], edge[1], 0};
        for (; gauge->edges[cell] < bucket.to_ns; cell++) {
            for (unsigned worker = 0; worker < gauge->workers; worker++)
                bucket.count += gauge->counts[worker].in_cell[cell];
        }
        if (bucket.to_ns > spread.min)
            g_array_append_val(buckets, bucket);
    }
    return buckets;
}

static GArray *make_histogram(const uh_gauge *gauge, uh_spread spread)
{
    GArray *buckets = make_buckets(gauge, ladders[0], spread);
    for (size_t i = 1; buckets->len > MOST_BUCKETS && i < UH_COUNT(ladders); i++) {
        g_array_unref(buckets);
        buckets = make_buckets(gauge, ladders[i], spread);
    }
    return buckets;
}

static uh_distribution distribution_of(const uh_gauge *gauge, uh_report *report)
{
    uh_spread spread = uh_medians_result(gauge->medians, 0);
    if (spread.count == 0)
        return uh_no_durations;
    uh_wide_sum total_ns = 0;
    for (unsigned worker = 0; worker < gauge->workers; worker++)
        total_ns += gauge->counts[worker].total_ns;
    uh_distribution result = {
        .count = spread.count,
        .total_ns = uh_narrow_sum(total_ns),
        .mean_ns = uh_mean(total_ns, spread.count),
        .min_ns = spread.min,
        .max_ns = spread.max,
        .histogram = uh_report_rows(report, make_histogram(gauge, spread)),
    };
    for (size_t i = 0; i < UH_COUNT(percentiles); i++)
        G_STRUCT_MEMBER(int64_t, &result, percentiles[i].offset) =
            uh_medians_result(gauge->medians, i).median;
    return result;
}

uh_distribution uh_gauge_finish(uh_gauge *gauge, uh_report *report)
{
    uh_distribution result = distribution_of(gauge, report);
    uh_medians_free(gauge->medians);
    g_free(gauge);
    return result;
}
