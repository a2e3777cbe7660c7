/* The `frames` query: each frame's time, their percentiles, and how they keep to their budget and
 * their period. */
#include "query/frames/frame_outlays.h"
#include "query/frames/period.h"
#include "query/rank.h"
#include "query/stats/distribution.h"
#include "query/units.h"

enum {
    SLOWEST_LISTED = 10
};

typedef struct summary {
    uh_distribution durations; /* of the finished frames */
    int64_t open;
    int64_t budget_ns; /* of the last frame that has one */
    int64_t over_budget;
    const char *over_budget_text;
    int64_t longest_open_ns;
    const char *open_text;
} summary;

typedef struct frame_row {
    uh_frame frame;
    uh_statement allocated;
} frame_row;

typedef struct frames {
    uh_series_name series;
    summary summary;
    uh_period period;
    uh_rows heaps;
    uh_rows slowest;
    uh_rows frames;
    uh_rows others;
} frames;

static const uh_field summary_fields[] = {
    UH_FIELD(summary, durations.count, "count", nullptr, COUNT),
    UH_FIELD(summary, open, "open", nullptr, COUNT),
    UH_FIELD(summary, budget_ns, "budget_ns", "budget", DURATION),
    UH_FIELD(summary, over_budget, "over_budget", nullptr, COUNT),
    UH_FIELD(summary, over_budget_text, nullptr, "over budget", TEXT),
    UH_FIELD(summary, durations.total_ns, "total_ns", nullptr, DURATION),
    UH_DISTRIBUTION_FIELDS(summary),
    UH_FIELD(summary, open_text, nullptr, "unfinished", TEXT),
    {0},
};

static const uh_field bucket_fields[] = {UH_BUCKET_FIELDS("frames"), {0}};

static const uh_field heap_fields[] = {
    UH_FIELD(uh_account, heap, "heap", nullptr, TEXT),
    UH_FIELD(uh_account, spending.inclusive.bytes, "heap_bytes", nullptr, BYTES),
    UH_FIELD(uh_account, spending.inclusive.count, "heap_allocations", nullptr, COUNT),
    {0},
};

static const uh_field frame_fields[] = {
    UH_FIELD(frame_row, frame.number, "frame", "slowest\nframe", NUMBER),
    UH_FIELD(frame_row, frame.start_ns, "start_ns", "start", TIME),
    UH_FIELD(frame_row, frame.duration_ns, "duration_ns", "duration", DURATION),
    UH_FIELD(frame_row, frame.budget_ns, "budget_ns", nullptr, DURATION),
    UH_FIELD(frame_row, frame.open, "open", nullptr, FLAG),
    UH_IF_ALLOCATED(frame_row, allocated.total.inclusive.bytes, "bytes", "allocated", BYTES,
                    nullptr),
    UH_IF_ALLOCATED(frame_row, allocated.total.inclusive.count, "allocations", "allocs", COUNT,
                    nullptr),
    UH_IF_ALLOCATED(frame_row, allocated.heaps, "heaps", nullptr, ALL_ROWS, heap_fields),
    {0},
};

static const uh_field fields[] = {
    UH_NESTED(frames, series, "series", nullptr, GROUP, uh_series_fields),
    UH_NESTED(frames, summary, "summary", "", GROUP, summary_fields),
    UH_NESTED(frames, period, "period", "", GROUP, uh_period_fields),
    UH_NESTED(frames, summary.durations.histogram, "histogram", "", ALL_ROWS, bucket_fields),
    UH_IF_ALLOCATED(frames, heaps, "heaps", "", ALL_ROWS, uh_heap_outlay_fields),
    UH_NESTED(frames, slowest, nullptr, "", ROWS, frame_fields),
    UH_NESTED(frames, period.worst, "worst_misses", "", ROWS, uh_miss_fields),
    UH_NESTED(frames, others, "other_series", "", ROWS, uh_series_fields),
    UH_NESTED(frames, frames, "frames", nullptr, ROWS, frame_fields),
    {0},
};

/* The frames that are shown, as rows. */
typedef struct listing {
    uh_series series;
    uh_frame_reader reader;
    uh_rows slowest;           /* uh_frame */
    uh_frame_outlays *outlays; /* NULL if the trace has no allocations */
    frame_row row;
} listing;

static const frame_row *row_of(listing *l, uh_frame frame)
{
    l->row.frame = frame;
    if (l->outlays)
        uh_frame_statement(l->outlays, (size_t)frame.number, &l->row.allocated);
    return &l->row;
}

static const void *make_row(void *context, size_t index)
{
    listing *l = context;
    return row_of(l, uh_frame_at(&l->reader, l->series.first_shown + index));
}

static const void *make_slow_row(void *context, size_t index)
{
    listing *l = context;
    return row_of(l, *(const uh_frame *)uh_row_at(&l->slowest, index));
}

static void free_listing(gpointer data)
{
    listing *l = data;
    uh_frame_reader_free(&l->reader);
    uh_statement_free(&l->row.allocated);
    g_free(l);
}

static int slowest_first(gconstpointer left, gconstpointer right)
{
    return uh_order(((const uh_frame *)right)->duration_ns, ((const uh_frame *)left)->duration_ns);
}

static void count_frame(const uh_frame *frame, summary *s, uh_shortlist *slowest)
{
    if (frame->open) {
        s->open++;
        s->longest_open_ns = uh_max(s->longest_open_ns, frame->duration_ns);
        return;
    }
    if (frame->budget_ns != UH_ABSENT) {
        s->budget_ns = frame->budget_ns;
        s->over_budget += frame->duration_ns > frame->budget_ns;
    }
    uh_shortlist_offer(slowest, frame);
}

static void read_frames(listing *l, uh_pass pass, uh_gauge *gauge, summary *s,
                        uh_shortlist *slowest)
{
    uh_sampling runs = uh_sampling_of(&l->series, pass.share);
    for (size_t first = 0; first < l->series.shown; first += runs.step) {
        for (size_t i = first; i < MIN(first + runs.length, l->series.shown); i++) {
            uh_frame frame = uh_frame_at(&l->reader, l->series.first_shown + i);
            if (!frame.open)
                uh_gauge_add(gauge, 0, frame.duration_ns);
            if (pass.is_main)
                count_frame(&frame, s, slowest);
        }
    }
}

static void summarise(const uh_question *question, listing *l, frames *result)
{
    int64_t listed = question->request->top >= 0 ? question->request->top : SLOWEST_LISTED;
    uh_shortlist slowest = uh_shortlist_new(sizeof(uh_frame), (size_t)listed, slowest_first);
    summary *s = &result->summary;
    s->budget_ns = UH_ABSENT;
    uh_gauge *gauge = uh_gauge_new(l->series.shown, 1);
    for (uh_pass pass = {}; uh_gauge_next_pass(gauge, &pass);)
        read_frames(l, pass, gauge, s, &slowest);
    s->durations = uh_gauge_finish(gauge, question->report);
    l->slowest = uh_report_rows(question->report, uh_shortlist_finish(&slowest));
    result->slowest = (uh_rows){.count = l->slowest.count, .make = make_slow_row, .context = l};
    result->period = uh_find_period(question, &l->reader, s->durations.p50_ns, (size_t)listed);
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_series series;
    uh_heap_choice heaps;
    if (!uh_choose_heaps(question, &heaps, error) || !uh_find_series(question, &series, error))
        return nullptr;
    uh_report *report = question->report;
    listing *l = uh_report_keep(report, g_new(listing, 1), free_listing);
    *l = (listing){.series = series, .reader.series = &l->series};
    uh_frame_reader_keep(&l->reader);

    frames *result = uh_report_alloc(report, sizeof *result);
    result->series = series.name;
    result->others = series.others;
    summarise(question, l, result);
    if (heaps.trace) {
        l->outlays = uh_frame_outlays_new(question, &l->series, heaps);
        result->heaps = uh_sum_frame_outlays(l->outlays, l->slowest, report);
    }
    result->frames = question->request->top >= 0
                         ? result->slowest
                         : (uh_rows){.count = series.shown, .make = make_row, .context = l};

    summary *s = &result->summary;
    if (s->budget_ns != UH_ABSENT)
        s->over_budget_text =
            uh_report_text(report, "%s (%.1f%%)", uh_show_count(s->over_budget).text,
                           100.0 * (double)s->over_budget / (double)s->durations.count);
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
    .summary = "Show frame times: percentiles, frames over budget, jitter and missed deadlines",
    .parameters =
        (const uh_parameter *const[]){UH_SERIES_PARAMETERS, &uh_parameter_heap,
                                      &uh_parameter_per_heap, &uh_parameter_table, nullptr},
    .fields = fields,
    .main_rows = "frames",
    .zones_only = true,
    .answer = answer,
};
