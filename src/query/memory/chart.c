/* The `memory-chart` query: live bytes over time, shared out among an ordered list of filters. */
#include "query/memory/measures.h"
#include "query/memory/peak.h"

enum {
    MOST_SERIES = 256
};

typedef struct series_row {
    const char *filter;
    int64_t allocations;
    int64_t allocated_bytes;
    uh_rows points;
} series_row;

typedef struct chart {
    uh_rows times;
    uh_rows series;
    series_row rest;
    series_row all;
} chart;

static const uh_field time_fields[] = {{"time_ns", "time", UH_FIELD_TIME, .offset = 0}, {0}};
static const uh_field point_fields[] = {{"bytes", "live", UH_FIELD_BYTES, .offset = 0}, {0}};

static const uh_field series_fields[] = {
    UH_FIELD(series_row, filter, "filter", "filter", TEXT),
    UH_FIELD(series_row, allocations, "allocations", "allocations", COUNT),
    UH_FIELD(series_row, allocated_bytes, "allocated_bytes", "allocated", BYTES),
    UH_NESTED(series_row, points, "points", nullptr, ALL_ROWS, point_fields),
    {0},
};

static const uh_field fields[] = {
    UH_NESTED(chart, times, "times", nullptr, ALL_ROWS, time_fields),
    UH_NESTED(chart, series, "series", "", ALL_ROWS, series_fields),
    UH_NESTED(chart, rest, "rest", nullptr, GROUP, series_fields + 1),
    UH_NESTED(chart, all, "all", nullptr, GROUP, series_fields + 1),
    {0},
};

/* A series is counted in a row of doubles: these, and then the change at each point. */
enum {
    ALLOCATIONS,
    ALLOCATED_BYTES,
    FIRST_POINT,
};

typedef struct drawing {
    const uh_survey *survey;
    const uh_sieve *sieves[MOST_SERIES];
    size_t count;          /* of those. The rest has the row after theirs, and all has the next. */
    uint32_t *first_taker; /* by origin: no earlier series accepts it */
    int64_t step_ns;
    int64_t extra_ns; /* a time to be put among the even ones, or INT64_MAX */
    size_t points;
    size_t row_size;
    double *rows[UH_MAX_WORKERS];
} drawing;

/* One life, on its way into one worker's rows. */
typedef struct entry {
    const drawing *drawing;
    const uh_life *life;
    double *rows;
    double sign;
} entry;

/* The first that is not before a time. */
static int64_t point_at(const drawing *d, int64_t time_ns)
{
    int64_t since_ns = uh_max(time_ns - d->survey->window.from_ns, 0);
    return (since_ns + d->step_ns - 1) / d->step_ns + (time_ns > d->extra_ns);
}

static void change(const entry *e, double *row, int64_t time_ns, double bytes)
{
    if (time_ns < e->drawing->survey->window.to_ns)
        row[FIRST_POINT + point_at(e->drawing, time_ns)] += bytes;
}

static void book(const entry *e, size_t series, uh_window live)
{
    double *row = e->rows + series * e->drawing->row_size;
    double bytes = e->sign * e->life->estimate.bytes;
    change(e, row, live.from_ns, bytes);
    change(e, row, live.to_ns, -bytes);
    if (uh_is_within(e->drawing->survey->window, live.from_ns)) {
        row[ALLOCATIONS] += e->sign;
        row[ALLOCATED_BYTES] += bytes;
    }
}

/* A filter on heaps or ages takes only a part of a life, and leaves the rest to later ones. */
static void share_out(const entry *e, size_t series, uh_window live)
{
    const drawing *d = e->drawing;
    for (; series < d->count; series++) {
        uh_stay stay;
        if (!uh_sift(d->sieves[series], e->life, &stay))
            continue;
        uh_window taken = {uh_max(live.from_ns, stay.live.from_ns),
                           uh_min(live.to_ns, stay.live.to_ns)};
        if (taken.to_ns - taken.from_ns < (live.from_ns < live.to_ns))
            continue;
        book(e, series, taken);
        if (live.from_ns < taken.from_ns)
            share_out(e, series + 1, (uh_window){live.from_ns, taken.from_ns});
        if (taken.to_ns == live.to_ns)
            return;
        live.from_ns = taken.to_ns;
    }
    book(e, d->count, live);
}

static void visit(void *context, const uh_life *life, const uh_stay *stay, double sign)
{
    entry *e = context;
    e->life = life;
    e->sign = sign;
    book(e, e->drawing->count + 1, stay->live);
    share_out(e, e->drawing->first_taker[life->origin], stay->live);
}

static void draw_block(void *context, uh_scanner *scanner, size_t index)
{
    const drawing *d = context;
    uh_visit_lives(d->survey, scanner, index, d->first_taker, visit,
                   &(entry){d, .rows = d->rows[scanner->worker]});
}

static bool add_series(drawing *d, uh_survey *survey, GError **error)
{
    for (const char *const *text = survey->question->request->series; text && *text; text++) {
        if (d->count == MOST_SERIES) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "--series may be given at most %d times", MOST_SERIES);
            return false;
        }
        d->sieves[d->count] = uh_survey_add_sieve(survey, "series", *text, error);
        if (!d->sieves[d->count++])
            return false;
    }
    guint origins = survey->table.origins->len;
    d->first_taker = uh_report_alloc(survey->question->report, origins * sizeof *d->first_taker);
    for (guint origin = 0; origin < origins; origin++) {
        uint32_t *series = &d->first_taker[origin];
        while (*series < d->count && !uh_sieve_takes_origin(d->sieves[*series], origin))
            ++*series;
    }
    return true;
}

static double sum_of(const drawing *d, size_t series, size_t column)
{
    double sum = 0;
    for (unsigned worker = 0; worker < uh_worker_count(); worker++)
        sum += d->rows[worker][series * d->row_size + column];
    return sum;
}

static series_row row_of(const drawing *d, size_t series, const char *filter)
{
    int64_t *points = uh_report_alloc(d->survey->question->report, d->points * sizeof *points);
    double level = 0;
    for (size_t i = 0; i < d->points; i++) {
        level += sum_of(d, series, FIRST_POINT + i);
        points[i] = uh_whole(level);
    }
    return (series_row){filter, uh_whole(sum_of(d, series, ALLOCATIONS)),
                        uh_whole(sum_of(d, series, ALLOCATED_BYTES)),
                        uh_rows_over(points, d->points, sizeof *points)};
}

static const chart *finish(const drawing *d)
{
    uh_report *report = d->survey->question->report;
    uh_window window = d->survey->window;
    int64_t *times = uh_report_alloc(report, d->points * sizeof *times);
    for (size_t i = 0, even = 0; i < d->points; i++) {
        bool is_extra = d->extra_ns < INT64_MAX && (int64_t)i == point_at(d, d->extra_ns);
        times[i] = is_extra
                       ? d->extra_ns
                       : uh_min(window.from_ns + (int64_t)even++ * d->step_ns, window.to_ns - 1);
    }
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(series_row));
    for (size_t i = 0; i < d->count; i++) {
        series_row row =
            row_of(d, i, uh_report_bytes(report, uh_text(d->survey->question->request->series[i])));
        g_array_append_val(rows, row);
    }
    chart *result = uh_report_alloc(report, sizeof *result);
    *result = (chart){uh_rows_over(times, d->points, sizeof *times), uh_report_rows(report, rows),
                      row_of(d, d->count, nullptr), row_of(d, d->count + 1, nullptr)};
    return result;
}

/* The survey's own peak is that of all allocations if any series depends on their fate. */
static int64_t peak_time(const uh_survey *survey)
{
    const uh_sieve *sieve = survey->selection;
    uh_moment peak = sieve->needs_fate ? survey->peak : uh_find_peak(survey, sieve, survey->window);
    return uh_is_within(survey->window, peak.time_ns) ? peak.time_ns : INT64_MAX;
}

static const void *answer(const uh_question *question, GError **error)
{
    int64_t width = uh_request_width(question->request, error);
    uh_survey *survey = width > 0 ? uh_survey_new(question, error) : nullptr;
    drawing d = {.survey = survey};
    if (!survey || !add_series(&d, survey, error))
        return nullptr;
    bool wants_peak = question->request->peak;
    uh_survey_prepare(survey, wants_peak && survey->selection->needs_fate);
    d.extra_ns = wants_peak ? peak_time(survey) : INT64_MAX;

    int64_t span_ns = survey->window.to_ns - 1 - survey->window.from_ns;
    d.step_ns = uh_max((span_ns + width - 1) / width, 1);
    d.points = (size_t)((span_ns + d.step_ns - 1) / d.step_ns) + 1 + (d.extra_ns < INT64_MAX);
    d.row_size = FIRST_POINT + d.points;
    for (unsigned worker = 0; worker < uh_worker_count(); worker++)
        d.rows[worker] =
            uh_report_alloc(question->report, (d.count + 2) * d.row_size * sizeof(double));
    uh_survey_scan(survey, draw_block, &d);
    return finish(&d);
}

static const uh_parameter series = {
    "series", "FILTER", "Draw what this takes, and no earlier series has; may be repeated",
    UH_PARAMETER_TEXTS, offsetof(uh_request, series)};

static const uh_parameter peak = {"peak", nullptr, "Add the time of the peak to the even ones",
                                  UH_PARAMETER_FLAG, offsetof(uh_request, peak)};

const uh_query uh_query_memory_chart = {
    .name = "memory-chart",
    .summary = "Give live bytes over time, for each of a list of filters and for the rest",
    .parameters =
        (const uh_parameter *const[]){&series, &peak, &uh_parameter_width, &uh_parameter_filter,
                                      &uh_parameter_zones, &uh_parameter_from, &uh_parameter_to,
                                      &uh_parameter_thread, &uh_parameter_track, nullptr},
    .fields = fields,
    .main_rows = "series",
    .unlisted = true,
    .answer = answer,
};
