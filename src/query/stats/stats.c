/* The `stats` query: count, total, extremes, mean and median of each timer. */
#include "query/query.h"
#include "query/stats/stats_scan.h"
#include "query/timers.h"
#include "query/units.h"
#include "query/whereabouts.h"

typedef struct timer_row {
    const char *name;
    uh_place place;
    uh_timer_figures figures;
    uh_statement allocated;
} timer_row;

typedef struct stats {
    int64_t zones;
    uh_rows timers;
} stats;

static const uh_field timer_fields[] = {
    UH_FIELD(timer_row, name, "name", nullptr, TEXT),
    UH_FIELD(timer_row, figures.count, "count", "count", COUNT),
    UH_FIELD(timer_row, figures.inclusive.total_ns, "incl_total_ns", "inclusive\ntotal", DURATION),
    UH_FIELD(timer_row, figures.inclusive.min_ns, "incl_min_ns", "min", DURATION),
    UH_FIELD(timer_row, figures.inclusive.max_ns, "incl_max_ns", "max", DURATION),
    UH_FIELD(timer_row, figures.inclusive.mean_ns, "incl_mean_ns", "mean", DURATION),
    UH_FIELD(timer_row, figures.inclusive.median_ns, "incl_median_ns", "median", DURATION),
    UH_FIELD(timer_row, figures.exclusive.total_ns, "excl_total_ns", "exclusive\ntotal", DURATION),
    UH_FIELD(timer_row, figures.exclusive.min_ns, "excl_min_ns", "min", DURATION),
    UH_FIELD(timer_row, figures.exclusive.max_ns, "excl_max_ns", "max", DURATION),
    UH_FIELD(timer_row, figures.exclusive.mean_ns, "excl_mean_ns", "mean", DURATION),
    UH_FIELD(timer_row, figures.exclusive.median_ns, "excl_median_ns", "median", DURATION),
    UH_STATEMENT_COLUMNS(timer_row),
    UH_FIELD(timer_row, figures.open, "open", "open", COUNT_IF_ANY),
    UH_PLACE_FIELDS(timer_row),
    UH_STATEMENT_FIELDS(timer_row),
    UH_FIELD(timer_row, name, nullptr, "timer", TEXT), /* last in text, where it can be long */
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(stats, zones, "zones", nullptr, COUNT),
    UH_NESTED(stats, timers, "timers", "", ROWS, timer_fields),
    {0},
};

/* There may be millions of timers, so rows are made as they are printed. */
typedef struct table {
    uh_timers timers;
    uh_timer_figures *figures; /* by timer */
    uh_accounts accounts;      /* likewise */
    GArray *order;             /* uint32_t: the timer of each row */
    const uh_field *sorted_by;
    bool by_site;
    uh_report *scratch; /* owns the texts of the latest row */
    timer_row row;
} table;

static const void *make_row(void *context, size_t index)
{
    table *t = context;
    uint32_t timer = g_array_index(t->order, uint32_t, index);
    t->row = (timer_row){
        t->timers.sites[timer]->name, {.line = UH_ABSENT}, t->figures[timer], t->row.allocated};
    uh_statement_fill(&t->row.allocated, &t->accounts, timer);
    if (t->by_site) {
        uh_report_free(t->scratch);
        t->scratch = uh_report_new();
        t->row.place = uh_place_of(t->scratch, t->timers.sites[timer]);
    }
    return &t->row;
}

static void free_table(gpointer data)
{
    table *t = data;
    uh_timers_free(&t->timers);
    g_free(t->figures);
    uh_accounts_free(&t->accounts);
    uh_statement_free(&t->row.allocated);
    g_array_unref(t->order);
    uh_report_free(t->scratch);
    g_free(t);
}

/* Lists the program's timers that have zones, and returns how many zones those are. */
static int64_t list_timers(table *t, uh_report *report)
{
    int64_t zones = 0;
    for (uint32_t timer = 0; timer < t->timers.count; timer++) {
        const uh_timer_figures *figures = &t->figures[timer];
        uh_site_kind kind = t->timers.sites[timer]->kind;
        if (kind == UH_SITE_PROFILER && figures->count > 0)
            uh_warn_of_profiler_time(report, figures->inclusive.total_ns);
        if (figures->count == 0 || uh_is_interlude(kind))
            continue;
        if (figures->inclusive.total_ns == INT64_MAX)
            uh_report_warn(report, "the total time of '%s' is too large to show in full",
                           t->timers.sites[timer]->name);
        g_array_append_val(t->order, timer);
        zones += figures->count;
    }
    return zones;
}

static int64_t sorted_figure(const table *t, uint32_t timer)
{
    size_t offset = t->sorted_by->offset;
    if (!t->sorted_by->if_allocated)
        return G_STRUCT_MEMBER(int64_t, &t->figures[timer],
                               (glong)(offset - offsetof(timer_row, figures)));
    uh_spending total = uh_accounts_total(&t->accounts, timer);
    return G_STRUCT_MEMBER(int64_t, &total, (glong)(offset - offsetof(timer_row, allocated.total)));
}

/* Figures descend and names ascend. */
static int compare_timers(gconstpointer left, gconstpointer right, gpointer context)
{
    const table *t = context;
    uint32_t first = *(const uint32_t *)left;
    uint32_t second = *(const uint32_t *)right;
    if (t->sorted_by->type != UH_FIELD_TEXT && sorted_figure(t, first) != sorted_figure(t, second))
        return uh_order(sorted_figure(t, second), sorted_figure(t, first));
    const uh_source_site *a = t->timers.sites[first];
    const uh_source_site *b = t->timers.sites[second];
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->file, b->file);
    return order ? order : uh_order(a->line, b->line);
}

static const uh_field *sort_field(const char *name, GError **error)
{
    g_autofree char *key = g_strdelimit(g_strdup(name), "-", '_');
    g_autofree char *with_unit = g_strconcat(key, "_ns", nullptr);
    g_autofree char *inclusive = g_strconcat("incl_", key, nullptr);
    const uh_field *field = uh_field_named(timer_fields, key);
    field = field ? field : uh_field_named(timer_fields, with_unit);
    field = field ? field : uh_field_named(timer_fields, inclusive);
    if (field && !field->fields && (field->heading || field->if_allocated || field == timer_fields))
        return field;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--sort needs name, count, open, or incl_ or excl_ followed by total, min, max, "
                "mean, median, bytes or allocations, not '%s'",
                name);
    return nullptr;
}

static void measure(table *t, const uh_question *question, uh_heap_choice heaps)
{
    uh_timer_outlays *outlays = heaps.trace ? uh_timer_outlays_new(&t->timers, heaps) : nullptr;
    t->figures = uh_measure_timers(question, &t->timers, outlays);
    if (outlays)
        t->accounts = uh_timer_outlays_finish(outlays);
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    const uh_field *order = sort_field(request->sort ? request->sort : "incl_total", error);
    uh_heap_choice heaps;
    if (!order || !uh_choose_heaps(question, &heaps, error) ||
        (order->if_allocated && !uh_need_allocations(heaps, error)))
        return nullptr;
    bool by_site = g_strcmp0(request->by, "site") == 0;
    if (request->by && !by_site && strcmp(request->by, "name") != 0) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--by needs name or site, not '%s'", request->by);
        return nullptr;
    }

    table *t = uh_report_keep(question->report, g_new(table, 1), free_table);
    *t = (table){
        .timers = uh_timers_new(question->trace, by_site),
        .order = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .sorted_by = order,
        .by_site = by_site,
        .scratch = uh_report_new(),
    };
    measure(t, question, heaps);
    stats *result = uh_report_alloc(question->report, sizeof *result);
    result->zones = list_timers(t, question->report);
    g_array_sort_with_data(t->order, compare_timers, t);
    result->timers = (uh_rows){.count = t->order->len, .make = make_row, .context = t};

    question->report->headline = uh_report_text(
        question->report, "%s zone%s of %s timer%s", uh_show_count(result->zones).text,
        uh_plural(result->zones), uh_show_count(t->order->len).text, uh_plural(t->order->len));
    return result;
}

static const uh_parameter by = {"by", "name|site",
                                "Make a timer of each name, or each file and line",
                                UH_PARAMETER_TEXT, offsetof(uh_request, by)};
static const uh_parameter sort = {"sort", "COLUMN",
                                  "Sort by a column, such as count, excl_total or excl_bytes",
                                  UH_PARAMETER_TEXT, offsetof(uh_request, sort)};

const uh_query uh_query_stats = {
    .name = "stats",
    .summary = "Show the count, and the inclusive and exclusive time, of each timer",
    .parameters =
        (const uh_parameter *const[]){&uh_parameter_from, &uh_parameter_to, &uh_parameter_thread,
                                      &uh_parameter_track, &uh_parameter_gpu, &uh_parameter_async,
                                      &by, &uh_parameter_heap, &uh_parameter_per_heap, &sort,
                                      &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "timers",
    .zones_only = true,
    .answer = answer,
};
