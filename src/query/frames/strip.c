/* The `strip` query: a series' frames as bars, no more than a width in pixels can show. */
#include "query/frames/frame_hints.h"
#include "query/frames/series.h"

/* Bars are drawn in parallel, in shares that are worth the pages at their edges. */
enum {
    SHARES = 32,
    LEAST_SHARED_FRAMES = 1 << 16,
};

typedef struct bar {
    uh_stretch frames;
    int64_t mean_ns;
} bar;

typedef struct strip {
    uh_series_name series;
    uh_rows others;
    uh_rows suggestions;
    int64_t frames;
    int64_t frames_per_bar;
    uh_rows bars;
} strip;

static const uh_field bar_fields[] = {
    UH_FIELD(bar, frames.first, "first", "first", NUMBER),
    UH_FIELD(bar, frames.count, "count", "frames", COUNT),
    UH_FIELD(bar, frames.from_ns, "from_ns", "from", TIME),
    UH_FIELD(bar, frames.to_ns, "to_ns", nullptr, TIME),
    UH_FIELD(bar, mean_ns, "mean_ns", "mean", DURATION),
    UH_FIELD(bar, frames.over_budget, "over_budget", "over\nbudget", COUNT_IF_ANY),
    UH_FIELD(bar, frames.longest.number, "frame", "longest\nframe", NUMBER),
    UH_FIELD(bar, frames.longest.start_ns, "start_ns", nullptr, TIME),
    UH_FIELD(bar, frames.longest.duration_ns, "duration_ns", "duration", DURATION),
    UH_FIELD(bar, frames.longest.budget_ns, "budget_ns", nullptr, DURATION),
    UH_FIELD(bar, frames.longest.open, "open", nullptr, FLAG),
    {0},
};

static const uh_field suggestion_fields[] = {
    UH_FIELD(uh_frame_hint, name, "name", "looks like a frame", TEXT),
    UH_FIELD(uh_frame_hint, track, "track", "track", TEXT),
    UH_FIELD(uh_frame_hint, track_number, "track_number", "number", NUMBER),
    UH_FIELD(uh_frame_hint, period_ns, "period_ns", "every", DURATION),
    {0},
};

static const uh_field fields[] = {
    UH_NESTED(strip, series, "series", nullptr, GROUP, uh_series_fields),
    UH_FIELD(strip, frames, "frames", "frames", COUNT),
    UH_FIELD(strip, frames_per_bar, "frames_per_bar", "frames per bar", COUNT),
    UH_NESTED(strip, others, "other_series", "", ROWS, uh_series_fields),
    UH_NESTED(strip, suggestions, "suggestions", "", ROWS, suggestion_fields),
    UH_NESTED(strip, bars, "bars", "", ROWS, bar_fields),
    {0},
};

/* The numbers from `first` up to but not including `end`. */
typedef struct range {
    int64_t first;
    int64_t end;
} range;

static range choose_frames(const uh_request *request, const uh_series *series)
{
    range r = {(int64_t)series->first_shown, (int64_t)(series->first_shown + series->shown)};
    if (request->count >= 0 && request->first < 0)
        r.first = uh_max(r.first, r.end - request->count);
    else if (request->count >= 0 && request->count < r.end - request->first)
        r.end = request->first + request->count;
    r.first = uh_max(r.first, request->first);
    return r;
}

typedef struct drawing {
    const uh_series *series;
    range frames;
    unsigned scale; /* a bar has 1 << scale frames */
    bar *bars;
    size_t bar_count;
    size_t shares;
} drawing;

/* Bars start at multiples of a power of two, so that panning changes only those at the edges. */
static size_t bars_for(range frames, unsigned scale)
{
    return (size_t)(((frames.end - 1) >> scale) - (frames.first >> scale) + 1);
}

static void draw_share(void *context, uh_scanner *scanner [[maybe_unused]], size_t share)
{
    const drawing *d = context;
    uh_frame_reader reader = {.series = d->series};
    size_t end = d->bar_count * (share + 1) / d->shares;
    for (size_t i = d->bar_count * share / d->shares; i < end; i++) {
        int64_t cell = (d->frames.first >> d->scale) + (int64_t)i;
        uh_stretch frames =
            uh_frames_between(&reader, (size_t)uh_max(cell << d->scale, d->frames.first),
                              (size_t)uh_min((cell + 1) << d->scale, d->frames.end));
        d->bars[i] = (bar){frames, frames.total_ns / uh_max(frames.count, 1)};
    }
    uh_frame_reader_free(&reader);
}

static void draw(const uh_question *question, const uh_series *series, range frames, int64_t width,
                 strip *result)
{
    drawing d = {series, frames, .scale = 0};
    while (bars_for(frames, d.scale) > (size_t)width)
        d.scale++;
    d.bar_count = bars_for(frames, d.scale);
    d.bars = uh_report_alloc(question->report, d.bar_count * sizeof *d.bars);
    d.shares = (size_t)uh_min((frames.end - frames.first) / LEAST_SHARED_FRAMES + 1, SHARES);
    uh_parallel(question->trace, d.shares, uh_worker_count(), draw_share, &d);
    result->frames_per_bar = (int64_t)1 << d.scale;
    result->bars = uh_rows_over(d.bars, d.bar_count, sizeof *d.bars);
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    int64_t width = uh_request_width(request, error);
    if (!width)
        return nullptr;
    strip *result = uh_report_alloc(question->report, sizeof *result);
    result->frames_per_bar = 1;

    uh_series series;
    bool is_chosen = request->frame || request->frame_depth >= 0;
    if (!uh_glance_at_series(question, &series, is_chosen ? error : nullptr)) {
        if (is_chosen)
            return nullptr;
        result->suggestions = uh_frame_hints(question);
        return result;
    }
    result->series = series.name;
    result->others = series.others;
    result->frames = (int64_t)series.count;
    range frames = choose_frames(request, &series);
    if (frames.first < frames.end)
        draw(question, &series, frames, width, result);
    return result;
}

static const uh_parameter first = {"first", "N", "Start at this frame", UH_PARAMETER_INTEGER,
                                   offsetof(uh_request, first)};
static const uh_parameter count = {"count", "N", "Take this many frames; without --first, the last",
                                   UH_PARAMETER_COUNT, offsetof(uh_request, count)};

const uh_query uh_query_strip = {
    .name = "strip",
    .summary = "Give a series' frames as bars, in as much detail as a width allows",
    .parameters = (const uh_parameter *const[]){&first, &count, &uh_parameter_width,
                                                UH_SERIES_PARAMETERS, nullptr},
    .fields = fields,
    .main_rows = "bars",
    .zones_only = true,
    .unlisted = true,
    .answer = answer,
};
