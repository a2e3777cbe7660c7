/* The `flows` query: how long the flows of each name take, and the slowest with their steps. */
#include "query/flows/flow_rows.h"
#include "query/query.h"
#include "query/rank.h"
#include "query/stats/medians.h"
#include "query/units.h"

enum {
    SLOWEST_LISTED = 10,
    MEDIANS_MEMORY = 32 << 20,
    BYTES_PER_FLOW = 4, /* in a file of little else; a bad guess only costs a further pass */
};

/* Each name has a series of latencies for each of these. */
static const unsigned per_mille[] = {500, 900, 990};
enum {
    PERCENTILES = UH_COUNT(per_mille)
};

typedef struct name_row {
    const char *name;
    int64_t count;
    int64_t unended;
    int64_t unbegun;
    int64_t mean_ns;
    int64_t min_ns;
    int64_t percentiles_ns[PERCENTILES];
    int64_t max_ns;
    uh_wide_sum total_ns;
} name_row;

typedef struct flows {
    int64_t count;
    uh_rows names;
    uh_rows slowest;
} flows;

static const uh_field name_fields[] = {
    UH_FIELD(name_row, count, "count", "count", COUNT),
    UH_FIELD(name_row, mean_ns, "mean_ns", "mean\nlatency", DURATION),
    UH_FIELD(name_row, min_ns, "min_ns", "shortest", DURATION),
    UH_FIELD(name_row, percentiles_ns[0], "p50_ns", "median", DURATION),
    UH_FIELD(name_row, percentiles_ns[1], "p90_ns", nullptr, DURATION),
    UH_FIELD(name_row, percentiles_ns[2], "p99_ns", "99%", DURATION),
    UH_FIELD(name_row, max_ns, "max_ns", "longest", DURATION),
    UH_FIELD(name_row, unended, "unended", "without\nan end", COUNT_IF_ANY),
    UH_FIELD(name_row, unbegun, "unbegun", "without a\nbeginning", COUNT_IF_ANY),
    UH_FIELD(name_row, name, "name", "flow", TEXT),
    {},
};

static const uh_field fields[] = {
    UH_FIELD(flows, count, "count", nullptr, COUNT),
    UH_NESTED(flows, names, "flows", "", ROWS, name_fields),
    UH_NESTED(flows, slowest, "slowest", "", ROWS, uh_flow_fields),
    {},
};

typedef struct census {
    const char *name; /* NULL for any */
    bool has_id;
    uint64_t id;

    GArray *names;    /* name_row */
    uint32_t *row_of; /* by site */
    uh_medians *medians;
    uh_pass pass;
    double owed; /* the part of a flow by which the pass is short of its share */
    uh_shortlist slowest;
} census;

static bool is_wanted(const void *context, uh_flow_key key)
{
    const census *c = context;
    return (!c->name || key.name == c->name) && (!c->has_id || key.id == c->id);
}

static int slowest_first(gconstpointer left, gconstpointer right)
{
    return uh_order(uh_flow_length(right), uh_flow_length(left));
}

static void count_flow(census *c, const uh_flow *flow)
{
    name_row *row = &g_array_index(c->names, name_row, c->row_of[uh_first_step(flow)->flow_site]);
    if (uh_flow_is_whole(flow)) {
        row->count++;
        row->total_ns += (uint64_t)uh_flow_length(flow);
    } else if (uh_first_step(flow)->phase == UH_FLOW_BEGINS) {
        row->unended++;
    } else {
        row->unbegun++;
    }
    if (!uh_flow_is_whole(flow) && !c->has_id)
        return;
    g_array_ref(flow->steps);
    if (!uh_shortlist_offer(&c->slowest, flow))
        g_array_unref(flow->steps);
}

static void take_flow(void *context, const uh_flow *flow)
{
    census *c = context;
    if (c->pass.is_main)
        count_flow(c, flow);
    if (!uh_flow_is_whole(flow) || (c->owed += c->pass.share) < 1)
        return;
    c->owed--;
    size_t first = (size_t)c->row_of[uh_first_step(flow)->flow_site] * PERCENTILES;
    for (size_t i = first; i < first + PERCENTILES; i++) {
        if (!uh_medians_is_settled(c->medians, i))
            uh_probe_add(&uh_medians_probes(c->medians, 0)[i], c->medians, uh_flow_length(flow));
    }
}

/* Row 0 is for notes at sites that are not a flow's, as when a definition is lost. */
static void list_names(census *c, const uh_trace *trace)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(nullptr, nullptr);
    g_array_append_vals(c->names, &(name_row){.name = uh_site_at(trace, 0)->name}, 1);
    for (guint id = 1; id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        if (site->kind != UH_SITE_FLOW)
            continue;
        if (!g_hash_table_contains(rows, site->name)) {
            g_hash_table_insert(rows, (gpointer)site->name, GUINT_TO_POINTER(c->names->len));
            g_array_append_vals(c->names, &(name_row){.name = site->name}, 1);
        }
        c->row_of[id] = GPOINTER_TO_UINT(g_hash_table_lookup(rows, site->name));
    }
}

static bool choose_name(census *c, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 1; i < c->names->len; i++) {
        c->name = g_array_index(c->names, name_row, i).name;
        if (strcmp(c->name, name) == 0)
            return true;
        g_ptr_array_add(names, (gpointer)c->name);
    }
    uh_set_unknown_name(error, "flow", name, names);
    return false;
}

static bool choose_id(census *c, const char *text, GError **error)
{
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    c->has_id = g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0,
                                           UINT64_MAX, &c->id, nullptr);
    if (!c->has_id)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--id needs a whole number of up to 64 bits, as in 17 or 0x11, not '%s'", text);
    return c->has_id;
}

static void take_census(census *c, const uh_question *question)
{
    uh_selection selection = uh_select_flows(question->trace, question->request->window);
    uint64_t about = c->has_id ? 0 : uh_selected_bytes(&selection) / BYTES_PER_FLOW;
    size_t series = (size_t)c->names->len * PERCENTILES;
    c->medians = uh_medians_new(series, about * PERCENTILES, 1, MEDIANS_MEMORY);
    for (size_t i = 0; i < series; i++)
        uh_medians_aim(c->medians, i, per_mille[i % PERCENTILES]);

    int64_t given_up = 0;
    while (uh_medians_next_pass(c->medians, &c->pass)) {
        c->owed = 0;
        given_up = uh_read_flows(&(uh_flow_scope){&selection, is_wanted, c}, take_flow, c);
    }
    if (given_up > 0)
        uh_report_warn(question->report,
                       "too many flows were under way at once, so the oldest %s count as having no "
                       "end; --name takes fewer",
                       uh_show_count(given_up).text);
    uh_selection_free(&selection);
}

/* The names that have any flows, with the slowest first. */
static GArray *finish_names(const census *c, int64_t *count)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(name_row));
    for (size_t index = 0; index < c->names->len; index++) {
        name_row row = g_array_index(c->names, name_row, index);
        bool any = row.count > 0;
        for (size_t i = 0; i < PERCENTILES; i++) {
            uh_spread spread = uh_medians_result(c->medians, index * PERCENTILES + i);
            row.percentiles_ns[i] = any ? spread.median : UH_ABSENT;
            row.min_ns = any ? spread.min : UH_ABSENT;
            row.max_ns = any ? spread.max : UH_ABSENT;
        }
        row.mean_ns = any ? uh_mean(row.total_ns, row.count) : UH_ABSENT;
        *count += row.count;
        if (any || row.unended > 0 || row.unbegun > 0)
            g_array_append_val(rows, row);
    }
    uh_sort_descending(rows, offsetof(name_row, max_ns));
    return rows;
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    uh_report *report = question->report;
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(name_row));
    g_autofree uint32_t *row_of = g_new0(uint32_t, question->trace->sites->len);
    census c = {.names = names, .row_of = row_of};
    list_names(&c, question->trace);
    if ((request->flow && !choose_name(&c, request->flow, error)) ||
        (request->id && !choose_id(&c, request->id, error)))
        return nullptr;

    size_t listed = request->top < 0 ? SLOWEST_LISTED : (size_t)request->top;
    c.slowest = uh_shortlist_new(sizeof(uh_flow), listed, slowest_first);
    g_array_set_clear_func(c.slowest.items, uh_flow_clear);
    take_census(&c, question);
    g_autoptr(GArray) slowest = uh_shortlist_finish(&c.slowest);

    flows *result = uh_report_alloc(report, sizeof *result);
    result->names = uh_report_rows(report, finish_names(&c, &result->count));
    result->slowest = uh_flow_rows(report, question->trace, slowest);
    uh_medians_free(c.medians);
    report->headline = uh_report_text(report, "%s flow%s from beginning to end",
                                      uh_show_count(result->count).text, uh_plural(result->count));
    if (request->id)
        report->main_rows = "slowest";
    return result;
}

static const uh_parameter name = {"name", "NAME", "Take only the flows of this name",
                                  UH_PARAMETER_TEXT, offsetof(uh_request, flow)};
static const uh_parameter id = {"id", "N", "Take only the flows with this id, also unfinished ones",
                                UH_PARAMETER_TEXT, offsetof(uh_request, id)};

const uh_query uh_query_flows = {
    .name = "flows",
    .summary = "Show how long flows take from thread to thread, and the steps of the slowest",
    .parameters = (const uh_parameter *const[]){&name, &id, &uh_parameter_from, &uh_parameter_to,
                                                &uh_parameter_table, &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "flows",
    .answer = answer,
};
