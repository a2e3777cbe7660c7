/* The `counters` query: figures for each counter, and one counter's values by time or by frame. */
#include "query/search/counters_tally.h"
#include "query/search/hit_rows.h"
#include "query/units.h"

#include <stdlib.h>

typedef struct counter_row {
    const char *name;
    uh_counter_figures figures;
} counter_row;

typedef struct sample_row {
    int64_t time_ns;
    int64_t frame;
    const char *track;
    const char *track_id;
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
    UH_FIELD(counter_row, name, "name", NULL, TEXT),
    UH_COUNTER_FIELDS(counter_row),
    UH_FIELD(counter_row, name, NULL, "counter", TEXT), /* last in text, where it can be long */
    {0},
};

static const uh_field sample_fields[] = {
    UH_FIELD(sample_row, time_ns, "time_ns", "time", TIME),
    UH_FIELD(sample_row, frame, "frame", "frame", NUMBER),
    UH_FIELD(sample_row, value, "value", "value", VALUE),
    UH_FIELD(sample_row, track, "track", "track", TEXT),
    UH_FIELD(sample_row, track_id, "track_id", NULL, TEXT),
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

#define NO_COUNTER UINT32_MAX

typedef struct reading {
    GPtrArray *names;     /* of the counters that are asked about, in order */
    uint32_t *counter_of; /* by site */
    size_t sites;
    uh_hit_rows *rows;
    size_t sample_count;

    pthread_mutex_t lock;      /* for the tallies */
    uh_counter_tally *tallies; /* by counter; NULL once the survey is over */

    sample_row sample;
    frame_row frame;
    size_t next_sample; /* the first that is later than that frame */
} reading;

static int compare_names(gconstpointer left, gconstpointer right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The different names of the trace's counters, in order. */
static GPtrArray *counter_names(const uh_trace *trace)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint id = 0; id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        if (site->kind == UH_SITE_COUNTER && g_hash_table_add(known, (gpointer)site->name))
            g_ptr_array_add(names, (gpointer)site->name);
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

static bool choose_counters(reading *r, const uh_trace *trace, const char *wanted, GError **error)
{
    guint place;
    if (wanted && !g_ptr_array_find_with_equal_func(r->names, wanted, g_str_equal, &place)) {
        uh_set_unknown_name(error, "counter", wanted, r->names);
        return false;
    }
    if (wanted) {
        r->names->pdata[0] = r->names->pdata[place];
        g_ptr_array_set_size(r->names, 1);
    }
    for (guint id = 0; id < r->sites; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        gpointer *name = NULL;
        if (site->kind == UH_SITE_COUNTER)
            name =
                bsearch(&site->name, r->names->pdata, r->names->len, sizeof *name, compare_names);
        r->counter_of[id] = name ? (uint32_t)(name - r->names->pdata) : NO_COUNTER;
    }
    return true;
}

static void collect(void *context, uh_sieve *sieve, const uh_walk *walk)
{
    reading *r = context;
    if (r->tallies)
        pthread_mutex_lock(&r->lock);
    for (size_t i = 0; i < walk->note_count; i++) {
        if (uh_note_kind(&walk->notes[i]) != UH_NOTE_COUNTER)
            continue;
        uh_record note = uh_note_record(&walk->notes[i]);
        uint64_t site = (uint64_t)note.counter.site;
        if (site >= r->sites || r->counter_of[site] == NO_COUNTER)
            continue;
        uh_sieve_add_note(sieve, walk, i);
        if (r->tallies)
            uh_counter_add(&r->tallies[r->counter_of[site]], &note.counter,
                           (uh_position){walk->notes[i].time_ns, 0, sieve->block, (uint32_t)i});
    }
    if (r->tallies)
        pthread_mutex_unlock(&r->lock);
}

/* Counters that have no samples here are left out, unless one was asked for. */
static GArray *survey(reading *r, bool keep_empty)
{
    r->tallies = g_new0(uh_counter_tally, r->names->len + 1);
    r->sample_count = uh_pager_survey(r->rows->pager, 1);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(counter_row));
    for (guint i = 0; i < r->names->len; i++) {
        counter_row row = {g_ptr_array_index(r->names, i), uh_counter_figures_of(&r->tallies[i])};
        if (row.figures.samples > 0 || keep_empty)
            g_array_append_val(rows, row);
    }
    g_clear_pointer(&r->tallies, g_free);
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
        .value = uh_counter_value(&note.counter),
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

    uh_counter_tally tally = {0};
    for (; r->next_sample < r->sample_count; r->next_sample++) {
        const uh_hit *hit = uh_pager_at(r->rows->pager, r->next_sample);
        int64_t holder = uh_frame_holding(locator, hit->position.first);
        if (locator->begun > number + 1)
            break;
        uh_record note = uh_note_of_hit(hit);
        if (holder == (int64_t)number)
            uh_counter_add(&tally, &note.counter, hit->position);
    }
    r->frame = (frame_row){uh_frame_at(&locator->reader, number), uh_counter_figures_of(&tally)};
    return &r->frame;
}

static void free_reading(gpointer data)
{
    reading *r = data;
    g_ptr_array_unref(r->names);
    g_free(r->counter_of);
    pthread_mutex_destroy(&r->lock);
    g_free(r);
}

static reading *reading_new(const uh_trace *trace)
{
    reading *r = g_new0(reading, 1);
    r->names = counter_names(trace);
    r->sites = trace->sites->len;
    r->counter_of = g_new(uint32_t, r->sites);
    pthread_mutex_init(&r->lock, NULL);
    return r;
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

static const void *answer(const uh_question *question, GError **error)
{
    static const uh_series no_frames;
    const uh_request *request = question->request;
    uh_report *report = question->report;
    reading *r = uh_report_keep(report, reading_new(question->trace), free_reading);
    if (!check_by(request, error) || !choose_counters(r, question->trace, request->counter, error))
        return NULL;
    const uh_series *series =
        request->counter ? uh_series_for(question, request->by != NULL, error) : &no_frames;
    if (!series)
        return NULL;
    r->rows = uh_note_rows_new(question, uh_note_bit(UH_NOTE_COUNTER), series, collect, r);

    counters *result = uh_report_alloc(report, sizeof *result);
    result->counters = uh_report_rows(report, survey(r, request->counter != NULL));
    if (request->by)
        result->frames = (uh_rows){.count = series->shown, .make = make_frame, .context = r};
    else if (request->counter)
        result->samples = (uh_rows){.count = r->sample_count, .make = make_sample, .context = r};
    if (request->counter)
        report->main_rows = request->by ? "frames" : "samples";

    int64_t samples = (int64_t)r->sample_count;
    int64_t count = (int64_t)result->counters.count;
    const char *what =
        request->counter
            ? uh_report_text(report, "'%s'", (const char *)g_ptr_array_index(r->names, 0))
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
                                                &uh_parameter_thread, &uh_parameter_frame,
                                                &uh_parameter_frame_depth, &uh_parameter_top, NULL},
    .fields = fields,
    .main_rows = "counters",
    .answer = answer,
};
