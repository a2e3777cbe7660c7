/* The `strip` query: a series' frames as bars, no more than a width in pixels can show. */
#include "query/frames/frame_hints.h"
#include "query/frames/series.h"

typedef struct bar {
    int64_t first;
    int64_t count;
    int64_t from_ns;
    int64_t to_ns;
    uint64_t total_ns;
    int64_t mean_ns;
    int64_t over_budget;
    uh_frame longest;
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
    UH_FIELD(bar, first, "first", "first", NUMBER),
    UH_FIELD(bar, count, "count", "frames", COUNT),
    UH_FIELD(bar, from_ns, "from_ns", "from", TIME),
    UH_FIELD(bar, to_ns, "to_ns", NULL, TIME),
    UH_FIELD(bar, mean_ns, "mean_ns", "mean", DURATION),
    UH_FIELD(bar, over_budget, "over_budget", "over\nbudget", COUNT_IF_ANY),
    UH_FIELD(bar, longest.number, "frame", "longest\nframe", NUMBER),
    UH_FIELD(bar, longest.start_ns, "start_ns", NULL, TIME),
    UH_FIELD(bar, longest.duration_ns, "duration_ns", "duration", DURATION),
    UH_FIELD(bar, longest.budget_ns, "budget_ns", NULL, DURATION),
    UH_FIELD(bar, longest.open, "open", NULL, FLAG),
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
    UH_NESTED(strip, series, "series", NULL, GROUP, uh_series_fields),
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

static bar make_bar(uh_frame_reader *reader, range frames)
{
    bar b = {frames.first, frames.end - frames.first, .from_ns = INT64_MAX};
    for (int64_t number = frames.first; number < frames.end; number++) {
        uh_frame frame = uh_frame_at(reader, (size_t)number);
        b.from_ns = uh_min(b.from_ns, frame.start_ns);
        b.to_ns = uh_max(b.to_ns, frame.start_ns + frame.duration_ns);
        b.total_ns += (uint64_t)frame.duration_ns;
        b.over_budget +=
            !frame.open && frame.budget_ns != UH_ABSENT && frame.duration_ns > frame.budget_ns;
        if (number == frames.first || frame.duration_ns > b.longest.duration_ns)
            b.longest = frame;
    }
    b.mean_ns = (int64_t)(b.total_ns / (uint64_t)b.count);
    return b;
}

/* Bars start at multiples of a power of two, so that panning changes only those at the edges. */
static void draw(uh_report *report, const uh_series *series, range frames, int64_t width,
                 strip *result)
{
    unsigned scale = 0;
    while (((frames.end - 1) >> scale) - (frames.first >> scale) >= width)
        scale++;
    result->frames_per_bar = (int64_t)1 << scale;

    GArray *bars = g_array_new(FALSE, FALSE, sizeof(bar));
    uh_frame_reader reader = {.series = series};
    for (range part = {.end = frames.first}; part.end < frames.end;) {
        part = (range){part.end, uh_min(((part.end >> scale) + 1) << scale, frames.end)};
        bar b = make_bar(&reader, part);
        g_array_append_val(bars, b);
    }
    uh_frame_reader_free(&reader);
    result->bars = uh_report_rows(report, bars);
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    int64_t width = uh_request_width(request, error);
    if (!width)
        return NULL;
    strip *result = uh_report_alloc(question->report, sizeof *result);
    result->frames_per_bar = 1;

    uh_series series;
    bool is_chosen = request->frame || request->frame_depth >= 0;
    if (!uh_find_series(question, &series, is_chosen ? error : NULL)) {
        if (is_chosen)
            return NULL;
        result->suggestions = uh_frame_hints(question);
        return result;
    }
    result->series = series.name;
    result->others = series.others;
    result->frames = (int64_t)series.count;
    range frames = choose_frames(request, &series);
    if (frames.first < frames.end)
        draw(question->report, &series, frames, width, result);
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
                                                UH_SERIES_PARAMETERS, NULL},
    .fields = fields,
    .main_rows = "bars",
    .zones_only = true,
    .unlisted = true,
    .answer = answer,
};
