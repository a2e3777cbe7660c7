#include "query/memory/survey.h"

#include "query/caveats.h"
#include "query/memory/peak.h"
#include "query/units.h"

const uh_parameter uh_parameter_filter = {
    "filter", "FILTER",
    "Take only such allocations, as in 'size >= 1KiB and function ~ parse'; may be repeated",
    UH_PARAMETER_TEXTS, offsetof(uh_request, filters)};
const uh_parameter uh_parameter_zones = {"zones", nullptr, "Take zones in place of call stacks",
                                         UH_PARAMETER_FLAG, offsetof(uh_request, zones)};

/* A run time whose blocks have a header tells its word by that. */
static int64_t word_bytes(const uh_trace *trace)
{
    for (guint id = 1; id < trace->heaps->len; id++) {
        if (uh_heap_at(trace, id)->sampling.header_bytes == sizeof(uint32_t))
            return sizeof(uint32_t);
    }
    return sizeof(uint64_t);
}

/* To name a process's track of memory is to name all of its threads. The report owns the result. */
static const bool *named_tracks(const uh_question *question)
{
    const uh_trace *trace = question->trace;
    bool *tracks = uh_report_alloc(question->report, trace->tracks->len * sizeof *tracks);
    g_autofree bool *processes = g_new0(bool, trace->processes->len);
    for (guint id = 1; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        bool is_whole = track->kind == UH_TRACK_MEMORY && question->tracks[id];
        processes[track->process] |= is_whole;
        tracks[0] |= is_whole;
    }
    for (guint id = 1; id < trace->tracks->len; id++)
        tracks[id] = question->tracks[id] || processes[uh_track_at(trace, id)->process];
    return tracks;
}

static uh_sieve *add_sieve(uh_survey *survey, const GArray *clauses)
{
    const uh_question *question = survey->question;
    uh_sieve_ground ground = {
        .trace = survey->trace,
        .table = &survey->table,
        .tracks = uh_request_names_tracks(question->request) ? named_tracks(question) : nullptr,
        .hidden = survey->selection ? survey->selection->hidden : nullptr,
        .report = question->report,
    };
    uh_sieve *sieve = uh_sieve_new(&ground, clauses);
    g_ptr_array_add(survey->sieves, sieve);
    return sieve;
}

uh_sieve *uh_survey_add_sieve(uh_survey *survey, const char *option, const char *text,
                              GError **error)
{
    g_autoptr(GArray) clauses = uh_parse_filter(option, text, word_bytes(survey->trace), error);
    return clauses ? add_sieve(survey, clauses) : nullptr;
}

/* The clauses of all of the request's filters, which the report owns, or NULL. */
static GArray *parse_filters(const uh_question *question, GError **error)
{
    GArray *all = uh_report_keep(question->report, g_array_new(FALSE, FALSE, sizeof(uh_clause)),
                                 (GDestroyNotify)g_array_unref);
    for (const char *const *text = question->request->filters; text && *text; text++) {
        GArray *clauses =
            uh_parse_filter(uh_parameter_filter.name, *text, word_bytes(question->trace), error);
        if (!clauses)
            return nullptr;
        uh_report_keep(question->report, clauses, (GDestroyNotify)g_array_unref);
        g_array_append_vals(all, clauses->data, clauses->len);
    }
    return all;
}

static void free_survey(gpointer data)
{
    uh_survey *survey = data;
    uh_stack_table_free(&survey->table);
    g_ptr_array_unref(survey->sieves);
    g_clear_pointer(&survey->blocks, g_ptr_array_unref);
    g_free(survey);
}

uh_survey *uh_survey_new(const uh_question *question, GError **error)
{
    uh_trace *trace = question->trace;
    const GArray *clauses = parse_filters(question, error);
    if (!clauses)
        return nullptr;
    if (trace->heaps->len < 2 && trace->contents.memory->len == 0 && !trace->growing) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                            "this trace has no allocations; record them with `unhitch record "
                            "--memory`, or report them with UH_ALLOCATE");
        return nullptr;
    }

    int64_t unseen = uh_tally_total(trace, UH_TALLY_UNSEEN_ALLOCATION);
    if (unseen > 0)
        uh_report_warn(question->report,
                       "the figures leave out %s freed block%s whose allocation was before the "
                       "trace, or in a gap",
                       uh_show_count(unseen).text, uh_plural(unseen));

    uh_survey *survey = uh_report_keep(question->report, g_new(uh_survey, 1), free_survey);
    *survey = (uh_survey){question, trace, question->request->window, uh_stack_table_load(trace),
                          .sieves = g_ptr_array_new()};
    survey->window.to_ns = uh_min(survey->window.to_ns, trace->duration_ns + 1);
    for (guint id = 1; id < survey->table.origins->len; id++) {
        uh_origin *origin = uh_origin_at(&survey->table, id);
        if (question->request->zones || origin->stack == 0)
            origin->stack = origin->zones;
    }
    survey->selection = add_sieve(survey, clauses);
    return survey;
}

typedef struct search {
    uh_trace *trace;
    const GPtrArray *blocks;
    atomic_bool found; /* relaxed: joining the threads orders it */
} search;

static void seek_second_promotion(void *context, uh_scanner *scanner, size_t index)
{
    search *s = context;
    if (atomic_load_explicit(&s->found, memory_order_relaxed))
        return;
    uh_heap_events events =
        uh_heap_events_of(&scanner->loader, s->trace, g_ptr_array_index(s->blocks, index));
    for (uh_heap_event event; uh_next_heap_event(&events, &event);) {
        if (event.kind == UH_HEAP_PROMOTES && event.allocation.moved_to)
            atomic_store_explicit(&s->found, true, memory_order_relaxed);
    }
}

/* An event tells only of its allocation's first and last heap, so any between those would be lost
 * to a filter. */
static bool has_second_promotions(uh_trace *trace)
{
    g_autoptr(GPtrArray) blocks = uh_heap_blocks(trace, UH_NEVER);
    search s = {trace, blocks, false};
    uh_parallel(trace, blocks->len, uh_worker_count(), seek_second_promotion, &s);
    return s.found;
}

void uh_survey_prepare(uh_survey *survey, bool wants_peak)
{
    bool needs_fate = false;
    bool needs_peak = false;
    bool needs_heaps = false;
    for (guint i = 0; i < survey->sieves->len; i++) {
        const uh_sieve *sieve = g_ptr_array_index(survey->sieves, i);
        needs_fate |= sieve->needs_fate;
        needs_peak |= sieve->needs_peak;
        needs_heaps |= sieve->heaps != nullptr;
    }
    survey->blocks = uh_heap_blocks(survey->trace, needs_fate ? UH_NEVER : survey->window.to_ns);
    survey->splits_lives = needs_heaps && has_second_promotions(survey->trace);
    survey->peak = (uh_moment){-1, -1};
    if (!wants_peak && !needs_peak)
        return;

    /* What a filter takes by its fate is not known in time for a running total. */
    survey->peak_is_own = !needs_fate;
    survey->peak = uh_find_peak(survey, needs_fate ? add_sieve(survey, nullptr) : survey->selection,
                                needs_peak ? UH_ALL_TIME : survey->window);
    for (guint i = 0; i < survey->sieves->len; i++)
        ((uh_sieve *)g_ptr_array_index(survey->sieves, i))->peak_ns = survey->peak.time_ns;
}
