/* The `frames` query: each frame's time, their percentiles, and how they keep to their budget. */
#include "query/rank.h"
#include "query/series.h"
#include "query/units.h"

enum {
    SLOWEST_LISTED = 10,
    MOST_BUCKETS = 16
};

typedef struct summary {
    int64_t count;
    int64_t open;
    int64_t total_ns;
    int64_t min_ns;
    int64_t mean_ns;
    int64_t p50_ns;
    int64_t p90_ns;
    int64_t p95_ns;
    int64_t p99_ns;
    int64_t p999_ns;
    int64_t max_ns;
    int64_t budget_ns; /* of the last frame that has one */
    int64_t over_budget;
    const char *over_budget_text;
    int64_t longest_open_ns;
    const char *open_text;
} summary;

typedef struct bucket {
    int64_t from_ns;
    int64_t to_ns;
    int64_t count;
} bucket;

typedef struct frames {
    uh_series_name series;
    summary summary;
    uh_rows histogram;
    uh_rows slowest;
    uh_rows frames;
    uh_rows others;
} frames;

static const uh_field summary_fields[] = {
    UH_FIELD(summary, count, "count", NULL, COUNT),
    UH_FIELD(summary, open, "open", NULL, COUNT),
    UH_FIELD(summary, budget_ns, "budget_ns", "budget", DURATION),
    UH_FIELD(summary, over_budget, "over_budget", NULL, COUNT),
    UH_FIELD(summary, over_budget_text, NULL, "over budget", TEXT),
    UH_FIELD(summary, total_ns, "total_ns", NULL, DURATION),
    UH_FIELD(summary, mean_ns, "mean_ns", "mean", DURATION),
    UH_FIELD(summary, min_ns, "min_ns", "shortest", DURATION),
    UH_FIELD(summary, p50_ns, "p50_ns", "median", DURATION),
    UH_FIELD(summary, p90_ns, "p90_ns", "90%", DURATION),
    UH_FIELD(summary, p95_ns, "p95_ns", "95%", DURATION),
    UH_FIELD(summary, p99_ns, "p99_ns", "99%", DURATION),
    UH_FIELD(summary, p999_ns, "p999_ns", "99.9%", DURATION),
    UH_FIELD(summary, max_ns, "max_ns", "longest", DURATION),
    UH_FIELD(summary, open_text, NULL, "unfinished", TEXT),
    {0},
};

static const uh_field bucket_fields[] = {
    UH_FIELD(bucket, from_ns, "from_ns", "from", DURATION),
    UH_FIELD(bucket, to_ns, "to_ns", "below", DURATION),
    UH_FIELD(bucket, count, "count", "frames", COUNT),
    UH_FIELD(bucket, count, NULL, "", BAR),
    {0},
};

static const uh_field frame_fields[] = {
    UH_FIELD(uh_frame, number, "frame", "slowest\nframe", NUMBER),
    UH_FIELD(uh_frame, start_ns, "start_ns", "start", TIME),
    UH_FIELD(uh_frame, duration_ns, "duration_ns", "duration", DURATION),
    UH_FIELD(uh_frame, budget_ns, "budget_ns", NULL, DURATION),
    UH_FIELD(uh_frame, open, "open", NULL, FLAG),
    {0},
};

static const uh_field fields[] = {
    UH_NESTED(frames, series, "series", NULL, GROUP, uh_series_fields),
    UH_NESTED(frames, summary, "summary", "", GROUP, summary_fields),
    UH_NESTED(frames, histogram, "histogram", "", ALL_ROWS, bucket_fields),
    UH_NESTED(frames, slowest, NULL, "", ROWS, frame_fields),
    UH_NESTED(frames, others, "other_series", "", ROWS, uh_series_fields),
    UH_NESTED(frames, frames, "frames", NULL, ROWS, frame_fields),
    {0},
};

/* Returns the durations of the finished frames, which the caller frees. */
static int64_t *summarise(const uh_frame *all, size_t count, summary *s)
{
    *s = (summary){.budget_ns = UH_ABSENT};
    int64_t *durations = g_new(int64_t, count + 1);
    uint64_t total_ns = 0;
    for (const uh_frame *frame = all; frame < all + count; frame++) {
        if (frame->open) {
            s->open++;
            s->longest_open_ns = uh_max(s->longest_open_ns, frame->duration_ns);
            continue;
        }
        durations[s->count++] = frame->duration_ns;
        total_ns += (uint64_t)frame->duration_ns;
        if (frame->budget_ns != UH_ABSENT) {
            s->budget_ns = frame->budget_ns;
            s->over_budget += frame->duration_ns > frame->budget_ns;
        }
    }

    size_t finished = (size_t)s->count;
    s->total_ns = (int64_t)total_ns;
    s->mean_ns = finished ? (int64_t)((total_ns + finished / 2) / finished) : UH_ABSENT;
    const struct {
        int64_t *figure;
        unsigned per_mille;
    } ranks[] = {{&s->min_ns, 0},   {&s->p50_ns, 500},  {&s->p90_ns, 900}, {&s->p95_ns, 950},
                 {&s->p99_ns, 990}, {&s->p999_ns, 999}, {&s->max_ns, 1000}};
    for (size_t i = 0; i < UH_COUNT(ranks); i++)
        *ranks[i].figure =
            finished ? uh_percentile(durations, finished, ranks[i].per_mille) : UH_ABSENT;
    return durations;
}

/* Round numbers that grow about geometrically, as frame times have a long tail. A ladder has these
 * rungs in each power of ten, in hundredths. */
static const int16_t ladders[][25] = {
    {100, 110, 120, 130, 140, 150, 160, 170, 180, 200, 220, 240,
     260, 280, 300, 330, 360, 400, 450, 500, 600, 700, 800, 900},
    {100, 125, 150, 200, 250, 300, 400, 500, 600, 800},
    {100, 150, 200, 300, 500, 700},
    {100, 200, 500},
    {100},
};

static GArray *make_buckets(const int16_t *ladder, int64_t min_ns, int64_t max_ns)
{
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(bucket));
    int64_t from_ns = 0;
    for (int64_t scale = 1; from_ns <= max_ns; scale *= 10) {
        for (const int16_t *rung = ladder; *rung && from_ns <= max_ns; rung++) {
            bucket next = {from_ns, *rung <= INT64_MAX / scale ? *rung * scale : INT64_MAX, 0};
            if (next.to_ns > min_ns)
                g_array_append_val(buckets, next);
            from_ns = next.to_ns;
        }
    }
    return buckets;
}

static GArray *make_histogram(const int64_t *durations, const summary *s)
{
    if (s->count == 0)
        return g_array_new(FALSE, FALSE, sizeof(bucket));
    GArray *buckets = make_buckets(ladders[0], s->min_ns, s->max_ns);
    for (size_t i = 1; buckets->len > MOST_BUCKETS && i < UH_COUNT(ladders); i++) {
        g_array_unref(buckets);
        buckets = make_buckets(ladders[i], s->min_ns, s->max_ns);
    }
    for (int64_t i = 0; i < s->count; i++) {
        bucket *home = (bucket *)buckets->data;
        while (durations[i] >= home->to_ns)
            home++;
        home->count++;
    }
    return buckets;
}

/* The `wanted` slowest of the finished frames. */
static GArray *pick_slowest(const uh_rows *all, int64_t *durations, int64_t finished,
                            int64_t wanted)
{
    GArray *slowest = g_array_new(FALSE, FALSE, sizeof(uh_frame));
    wanted = uh_min(wanted, finished);
    if (wanted == 0)
        return slowest;
    int64_t least_ns = uh_value_at_rank(durations, (size_t)finished, (size_t)(finished - wanted));
    int64_t ties = 0;
    for (size_t i = 0; i < all->count; i++) {
        const uh_frame *frame = uh_row_at(all, i);
        if (!frame->open && frame->duration_ns >= least_ns &&
            (frame->duration_ns > least_ns || ties++ < wanted))
            g_array_append_val(slowest, *frame);
    }
    uh_sort_descending(slowest, offsetof(uh_frame, duration_ns));
    return g_array_set_size(slowest, (guint)wanted);
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_series series;
    if (!uh_find_series(question, &series, error))
        return NULL;
    uh_report *report = question->report;
    frames *result = uh_report_alloc(report, sizeof *result);
    result->series = series.name;
    result->others = series.others;
    result->frames =
        uh_rows_over(series.frames + series.first_shown, series.shown, sizeof(uh_frame));

    summary *s = &result->summary;
    g_autofree int64_t *durations = summarise(result->frames.first, series.shown, s);
    int64_t listed = question->request->top >= 0 ? question->request->top : SLOWEST_LISTED;
    result->histogram = uh_report_rows(report, make_histogram(durations, s));
    result->slowest =
        uh_report_rows(report, pick_slowest(&result->frames, durations, s->count, listed));

    if (question->request->top >= 0)
        result->frames = result->slowest;

    if (s->budget_ns != UH_ABSENT)
        s->over_budget_text =
            uh_report_text(report, "%s (%.1f%%)", uh_show_count(s->over_budget).text,
                           100.0 * (double)s->over_budget / (double)s->count);
    if (s->open > 0)
        s->open_text =
            uh_report_text(report, "%s, of up to %s so far; left out of these figures",
                           uh_show_count(s->open).text, uh_show_duration(s->longest_open_ns).text);
    report->headline = uh_report_text(
        report, "%s frame%s of '%s' on %s", uh_show_count((int64_t)series.shown).text,
        uh_plural((int64_t)series.shown), series.name.name, series.name.track);
    return result;
}

const uh_query uh_query_frames = {
    .name = "frames",
    .summary = "Show frame times: percentiles, frames over budget and a histogram",
    .parameters = uh_series_parameters,
    .fields = fields,
    .main_rows = "frames",
    .zones_only = true,
    .answer = answer,
};
