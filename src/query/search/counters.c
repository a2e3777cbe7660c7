/* The `counters` query: figures for each counter, and one counter's values by time or by frame. */
#include "query/search/counter_figures.h"
#include "query/search/hit_rows.h"
#include "query/search/mark_reader.h"
#include "query/units.h"

typedef struct counter_row {
    const char *name;
    uh_counter_figures figures;
} counter_row;

typedef struct sample_row {
    int64_t time_ns;
    int64_t frame;
    const char *track;
    const char *track_id;
    int64_t track_number;
    uh_value value;
} sample_row;

typedef struct frame_row {
    uh_frame frame;
    uh_counter_figures figures;
} frame_row;

typedef struct counters {
    uh_rows counters;
    uh_rows samples;
    uh_rows frames;
} counters;

static const uh_field counter_fields[] = {
    UH_FIELD(counter_row, name, "name", nullptr, TEXT),
    UH_COUNTER_FIELDS(counter_row),
    UH_FIELD(counter_row, name, nullptr, "counter", TEXT), /* last in text, where it can be long */
    {0},
};

static const uh_field sample_fields[] = {
    UH_FIELD(sample_row, time_ns, "time_ns", "time", TIME),
    UH_FIELD(sample_row, frame, "frame", "frame", NUMBER),
    UH_FIELD(sample_row, value, "value", "value", VALUE),
    UH_FIELD(sample_row, track, "track", "track", TEXT),
    UH_FIELD(sample_row, track_id, "track_id", nullptr, TEXT),
    UH_FIELD(sample_row, track_number, "track_number", nullptr, NUMBER),
    {0},
};

static const uh_field frame_fields[] = {
    UH_FIELD(frame_row, frame.number, "frame", "frame", NUMBER),
    UH_FIELD(frame_row, frame.start_ns, "start_ns", "start", TIME),
    UH_FIELD(frame_row, frame.duration_ns, "frame_ns", "duration", DURATION),
    UH_COUNTER_FIELDS(frame_row),
    {0},
};

static const uh_field fields[] = {
    UH_NESTED(counters, counters, "counters", "", ROWS, counter_fields),
    UH_NESTED(counters, samples, "samples", "", ROWS, sample_fields),
    UH_NESTED(counters, frames, "frames", "", ROWS, frame_fields),
    {0},
};

typedef struct reading {
    uh_counter_set counters; /* those that are asked about */
    uh_hit_rows *rows;
    size_t sample_count;

    sample_row sample;
    frame_row frame;
    size_t next_sample; /* the first that is later than that frame */
} reading;

static void collect(void *context, uh_sieve *sieve, const uh_walk *walk)
{
    const reading *r = context;
    for (size_t i = 0; i < walk->note_count; i++) {
        if (uh_note_kind(&walk->notes[i]) == UH_NOTE_COUNTER &&
            uh_counter_key(&r->counters, uh_note_record(&walk->notes[i]).counter.site))
            uh_sieve_add_note(sieve, walk, i);
    }
}

/* Counters that have no samples here are left out, unless one was asked for. */
static GArray *list_totals(const uh_question *question, const uh_counter_set *set, int64_t *samples)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(counter_row));
    g_autofree uh_mark *totals = uh_counter_totals(question, set, question->request->window);
    for (guint i = 0; i < set->names->len; i++) {
        counter_row row = {g_ptr_array_index(set->names, i), uh_counter_figures_of(&totals[i])};
        if (row.figures.samples > 0 || question->request->counter)
            g_array_append_val(rows, row);
        *samples += row.figures.samples;
    }
    return rows;
}

static const void *make_sample(void *context, size_t index)
{
    reading *r = context;
    const uh_hit *hit = uh_pager_at(r->rows->pager, index);
    const uh_track *track = uh_track_of_hit(r->rows, hit);
    uh_record note = uh_note_of_hit(hit);
    r->sample = (sample_row){
        .time_ns = hit->position.first,
        .frame = uh_frame_holding(&r->rows->locator, hit->position.first),
        .track = track->name,
        .track_id = track->os_id,
        .track_number = track->owner,
        .value = uh_value_of((uh_number){note.counter.type == UH_VALUE_REAL, note.counter.number}),
    };
    return &r->sample;
}

static const void *make_frame(void *context, size_t index)
{
    reading *r = context;
    uh_locator *locator = &r->rows->locator;
    size_t number = locator->reader.series->first_shown + index;
    if ((int64_t)number <= r->frame.frame.number)
        r->next_sample = 0;

    uh_mark tally = {};
    for (; r->next_sample < r->sample_count; r->next_sample++) {
        const uh_hit *hit = uh_pager_at(r->rows->pager, r->next_sample);
        int64_t holder = uh_frame_holding(locator, hit->position.first);
        if (locator->begun > number + 1)
            break;
        uh_record note = uh_note_of_hit(hit);
        uh_mark sample;
        if (holder == (int64_t)number && uh_mark_of_note(&note, hit->position.first, &sample))
            uh_join_marks(&tally, &sample);
    }
    r->frame = (frame_row){uh_frame_at(&locator->reader, number), uh_counter_figures_of(&tally)};
    return &r->frame;
}

static bool check_by(const uh_request *request, GError **error)
{
    if (request->by && strcmp(request->by, "frame") != 0)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--by needs frame, not '%s'",
                    request->by);
    else if (request->by && !request->counter)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "--by frame needs --counter NAME; `unhitch counters` lists the names");
    else
        return true;
    return false;
}

static bool list_history(const uh_question *question, reading *r, counters *result, GError **error)
{
    bool by_frame = question->request->by != nullptr;
    const uh_series *series = uh_series_for(question, by_frame, error);
    if (!series)
        return false;
    r->rows = uh_note_rows_new(question, uh_note_bit(UH_NOTE_COUNTER), series, collect, r);
    r->sample_count = uh_pager_survey(r->rows->pager, 1);
    if (by_frame)
        result->frames = (uh_rows){.count = series->shown, .make = make_frame, .context = r};
    else
        result->samples = (uh_rows){.count = r->sample_count, .make = make_sample, .context = r};
    question->report->main_rows = by_frame ? "frames" : "samples";
    return true;
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    uh_report *report = question->report;
    reading *r = uh_report_alloc(report, sizeof *r);
    counters *result = uh_report_alloc(report, sizeof *result);
    if (!check_by(request, error) || !uh_choose_counters(question, &r->counters, error) ||
        (request->counter && !list_history(question, r, result, error)))
        return nullptr;

    int64_t samples = 0;
    result->counters = uh_report_rows(report, list_totals(question, &r->counters, &samples));
    int64_t count = (int64_t)result->counters.count;
    const char *what =
        request->counter
            ? uh_report_text(report, "'%s'", request->counter)
            : uh_report_text(report, "%s counter%s", uh_show_count(count).text, uh_plural(count));
    report->headline = uh_report_text(report, "%s sample%s of %s", uh_show_count(samples).text,
                                      uh_plural(samples), what);
    return result;
}

static const uh_parameter counter = {"counter", "NAME", "List this counter's values over time",
                                     UH_PARAMETER_TEXT, offsetof(uh_request, counter)};
static const uh_parameter by = {"by", "frame", "Give that counter's figures for each frame",
                                UH_PARAMETER_TEXT, offsetof(uh_request, by)};

const uh_query uh_query_counters = {
    .name = "counters",
    .summary = "Show each counter's range, mean and last value, or one counter's history",
    .parameters = (const uh_parameter *const[]){&counter, &by, &uh_parameter_from, &uh_parameter_to,
                                                &uh_parameter_thread, &uh_parameter_track,
                                                &uh_parameter_frame, &uh_parameter_frame_depth,
                                                &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "counters",
    .answer = answer,
};
