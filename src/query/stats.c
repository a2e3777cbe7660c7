/* The `stats` query: count, total, extremes, mean and median of each timer. */
#include "query/medians.h"
#include "query/query.h"
#include "query/timers.h"
#include "query/units.h"
#include "query/whereabouts.h"
#include "reader/scan.h"

enum {
    MEDIAN_MEMORY = 40 << 20,
    WORKER_MEMORY = 40 << 20, /* for all workers' figures: very many timers get fewer workers */
};

typedef struct measure {
    int64_t total_ns;
    int64_t min_ns;
    int64_t max_ns;
    int64_t mean_ns;
    int64_t median_ns;
} measure;

typedef struct timer_row {
    const char *name;
    uh_place place;
    int64_t count;
    int64_t open;
    measure inclusive;
    measure exclusive;
} timer_row;

typedef struct stats {
    int64_t zones;
    uh_rows timers;
} stats;

static const uh_field timer_fields[] = {
    UH_FIELD(timer_row, name, "name", NULL, TEXT),
    UH_FIELD(timer_row, count, "count", "count", COUNT),
    UH_FIELD(timer_row, inclusive.total_ns, "incl_total_ns", "inclusive\ntotal", DURATION),
    UH_FIELD(timer_row, inclusive.min_ns, "incl_min_ns", "min", DURATION),
    UH_FIELD(timer_row, inclusive.max_ns, "incl_max_ns", "max", DURATION),
    UH_FIELD(timer_row, inclusive.mean_ns, "incl_mean_ns", "mean", DURATION),
    UH_FIELD(timer_row, inclusive.median_ns, "incl_median_ns", "median", DURATION),
    UH_FIELD(timer_row, exclusive.total_ns, "excl_total_ns", "exclusive\ntotal", DURATION),
    UH_FIELD(timer_row, exclusive.min_ns, "excl_min_ns", "min", DURATION),
    UH_FIELD(timer_row, exclusive.max_ns, "excl_max_ns", "max", DURATION),
    UH_FIELD(timer_row, exclusive.mean_ns, "excl_mean_ns", "mean", DURATION),
    UH_FIELD(timer_row, exclusive.median_ns, "excl_median_ns", "median", DURATION),
    UH_FIELD(timer_row, open, "open", "open", COUNT_IF_ANY),
    UH_PLACE_FIELDS(timer_row),
    UH_FIELD(timer_row, name, NULL, "timer", TEXT), /* last in text, where it can be long */
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(stats, zones, "zones", NULL, COUNT),
    UH_NESTED(stats, timers, "timers", "", ROWS, timer_fields),
    {0},
};

typedef struct sums {
    uh_wide_sum inclusive_ns;
    uh_wide_sum recursive_ns; /* the part of it that was inside the same timer */
    uh_wide_sum exclusive_ns;
    uint32_t open;
    uint32_t outermost_depth; /* of the latest instance that was inside no other */
} sums;

typedef struct worker_state {
    sums *sums;         /* by timer */
    uint32_t *timer_at; /* by depth, for the ancestors of the zone at hand */
    size_t depths;
} worker_state;

typedef struct gathering {
    uh_timers timers;
    uh_medians *medians; /* a timer has two series: inclusive, then exclusive */
    unsigned workers;
    worker_state states[UH_MAX_WORKERS];
} gathering;

static void add_zones(void *context, unsigned worker, size_t index G_GNUC_UNUSED,
                      const uh_walk *walk)
{
    gathering *g = context;
    worker_state *state = &g->states[worker];
    if (state->depths < walk->zone_count) {
        state->depths = walk->zone_count;
        state->timer_at = g_renew(uint32_t, state->timer_at, state->depths);
    }
    uh_probe *probes = uh_medians_probes(g->medians, worker);
    const uint32_t *timer_of = g->timers.of_site;
    uint32_t *timer_at = state->timer_at;

    for (const uh_zone *zone = walk->zones, *end = zone + walk->zone_count; zone < end; zone++) {
        size_t timer = timer_of[zone->site];
        sums *sum = &state->sums[timer];
        uint32_t depth = zone->depth;
        bool recursive = sum->outermost_depth < depth && timer_at[sum->outermost_depth] == timer;
        timer_at[depth] = (uint32_t)timer;
        if (!recursive)
            sum->outermost_depth = depth;
        if (zone->flags & UH_ZONE_ELSEWHERE)
            continue;

        int64_t inclusive_ns = zone->end_ns - zone->start_ns;
        sum->inclusive_ns += (uint64_t)inclusive_ns;
        sum->exclusive_ns += (uint64_t)zone->self_ns;
        if (recursive)
            sum->recursive_ns += (uint64_t)inclusive_ns;
        if (zone->flags & UH_ZONE_UNFINISHED)
            sum->open++;
        uh_probe_add(&probes[2 * timer], g->medians, inclusive_ns);
        uh_probe_add(&probes[2 * timer + 1], g->medians, zone->self_ns);
    }
}

static void run_pass(gathering *g, const uh_selection *selection, double share)
{
    for (unsigned worker = 0; worker < g->workers; worker++) {
        g_free(g->states[worker].sums);
        g->states[worker].sums = g_new0(sums, g->timers.count);
    }
    uh_scan(selection, share, g->workers, add_zones, g);
}

static void gather(gathering *g, const uh_question *question)
{
    size_t per_worker = g->timers.count * (sizeof(sums) + 2 * sizeof(uh_probe));
    g->workers = (unsigned)CLAMP(WORKER_MEMORY / per_worker, 1, uh_worker_count());
    uh_selection selection =
        uh_select(question->trace, question->request->window, question->tracks);
    g->medians =
        uh_medians_new(2 * (size_t)g->timers.count, 2 * selection.zones, g->workers, MEDIAN_MEMORY);
    for (uh_pass pass = {0}; uh_medians_next_pass(g->medians, &pass);)
        run_pass(g, &selection, pass.share);
    uh_selection_free(&selection);
}

static measure measure_of(uh_spread spread, uh_wide_sum sum_ns, uh_wide_sum total_ns)
{
    return (measure){
        .total_ns = uh_narrow_sum(total_ns),
        .min_ns = spread.min,
        .max_ns = spread.max,
        .mean_ns = uh_mean(sum_ns, spread.count),
        .median_ns = spread.median,
    };
}

static timer_row row_of(const gathering *g, size_t timer)
{
    timer_row row = {.name = g->timers.sites[timer]->name, .place.line = UH_ABSENT};
    sums all = {0};
    for (unsigned worker = 0; worker < g->workers; worker++) {
        const sums *sum = &g->states[worker].sums[timer];
        all.inclusive_ns += sum->inclusive_ns;
        all.recursive_ns += sum->recursive_ns;
        all.exclusive_ns += sum->exclusive_ns;
        row.open += sum->open;
    }
    uh_spread inclusive = uh_medians_result(g->medians, 2 * timer);
    uh_spread exclusive = uh_medians_result(g->medians, 2 * timer + 1);
    row.count = inclusive.count;
    if (inclusive.count > 0 && exclusive.count > 0) {
        row.inclusive =
            measure_of(inclusive, all.inclusive_ns, all.inclusive_ns - all.recursive_ns);
        row.exclusive = measure_of(exclusive, all.exclusive_ns, all.exclusive_ns);
    }
    return row;
}

static GArray *make_rows(const gathering *g, bool by_site, uh_report *report)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(timer_row));
    for (size_t timer = 0; timer < g->timers.count; timer++) {
        const uh_source_site *site = g->timers.sites[timer];
        timer_row row = row_of(g, timer);
        if (by_site && row.count > 0)
            row.place = uh_place_of(report, site);
        if (row.inclusive.total_ns == INT64_MAX)
            uh_report_warn(report, "the total time of '%s' is too large to show in full", row.name);
        if (row.count > 0 && site->kind == UH_SITE_PROFILER)
            uh_report_warn(report,
                           "threads waited %s for the profiler; that is in the inclusive time of "
                           "the zones around the waits, but in no exclusive time",
                           uh_show_duration(row.inclusive.total_ns).text);
        else if (row.count > 0)
            g_array_append_val(rows, row);
    }
    return rows;
}

/* Figures descend and names ascend. */
static int compare_rows(gconstpointer left, gconstpointer right, gpointer sort_field)
{
    const uh_field *field = sort_field;
    if (field->type != UH_FIELD_TEXT) {
        int order = uh_order(*(const int64_t *)uh_field_in(right, field),
                             *(const int64_t *)uh_field_in(left, field));
        if (order)
            return order;
    }
    const timer_row *a = left;
    const timer_row *b = right;
    int order = strcmp(a->name, b->name);
    order = order ? order : g_strcmp0(a->place.file, b->place.file);
    return order ? order : uh_order(a->place.line, b->place.line);
}

static const uh_field *sort_field(const char *name, GError **error)
{
    g_autofree char *key = g_strdelimit(g_strdup(name), "-", '_');
    g_autofree char *with_unit = g_strconcat(key, "_ns", NULL);
    const uh_field *field = uh_field_named(timer_fields, key);
    field = field ? field : uh_field_named(timer_fields, with_unit);
    if (field && (field->heading || field == timer_fields))
        return field;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--sort needs name, count, open, or incl_ or excl_ followed by total, min, max, "
                "mean or median, not '%s'",
                name);
    return NULL;
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    const uh_field *order = sort_field(request->sort ? request->sort : "incl_total", error);
    if (!order)
        return NULL;
    bool by_site = g_strcmp0(request->by, "site") == 0;
    if (request->by && !by_site && strcmp(request->by, "name") != 0) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--by needs name or site, not '%s'", request->by);
        return NULL;
    }

    gathering g = {.timers = uh_timers_new(question->trace, by_site)};
    gather(&g, question);
    GArray *rows = make_rows(&g, by_site, question->report);
    for (unsigned worker = 0; worker < g.workers; worker++) {
        g_free(g.states[worker].sums);
        g_free(g.states[worker].timer_at);
    }
    uh_medians_free(g.medians);
    uh_timers_free(&g.timers);
    g_array_sort_with_data(rows, compare_rows, (gpointer)order);

    stats *result = uh_report_alloc(question->report, sizeof *result);
    for (guint i = 0; i < rows->len; i++)
        result->zones += g_array_index(rows, timer_row, i).count;
    question->report->headline = uh_report_text(
        question->report, "%s zone%s of %s timer%s", uh_show_count(result->zones).text,
        uh_plural(result->zones), uh_show_count(rows->len).text, uh_plural(rows->len));
    result->timers = uh_report_rows(question->report, rows);
    return result;
}

static const uh_parameter by = {"by", "name|site",
                                "Make a timer of each name, or each file and line",
                                UH_PARAMETER_TEXT, offsetof(uh_request, by)};
static const uh_parameter sort = {"sort", "COLUMN", "Sort by a column, such as count or excl_total",
                                  UH_PARAMETER_TEXT, offsetof(uh_request, sort)};

const uh_query uh_query_stats = {
    .name = "stats",
    .summary = "Show the count, and the inclusive and exclusive time, of each timer",
    .parameters =
        (const uh_parameter *const[]){&uh_parameter_from, &uh_parameter_to, &uh_parameter_thread,
                                      &uh_parameter_gpu, &by, &sort, &uh_parameter_top, NULL},
    .fields = fields,
    .main_rows = "timers",
    .zones_only = true,
    .answer = answer,
};
