/* The queries `tree`, `callers` and `callees`: the call tree, and the two wings of one timer. */
#include "query/trees/call_tree.h"
#include "query/trees/outline_rows.h"
#include "query/units.h"

typedef struct node_row {
    const char **path;
    const char *label;
    const char *share_text;
    uh_calls calls;
    uh_place place;
    uh_statement allocated;
} node_row;

typedef struct tree {
    int64_t total_ns;
    int64_t paths;
    uh_outline_rows rows;

    /* For making the rows. */
    const uh_call_table *table;
    node_row row;
    uh_figure share;
} tree;

static const uh_field node_fields[] = {
    UH_FIELD(node_row, path, "path", nullptr, PATH),
    UH_FIELD(node_row, calls.count, "count", nullptr, COUNT),
    UH_FIELD(node_row, calls.inclusive_ns, "incl_ns", nullptr, DURATION),
    UH_FIELD(node_row, calls.exclusive_ns, "excl_ns", nullptr, DURATION),
    UH_PLACE_FIELDS(node_row),
    UH_STATEMENT_FIELDS(node_row),
    {0},
};

static const uh_field line_fields[] = {
    UH_FIELD(node_row, share_text, nullptr, " share", TEXT),
    UH_FIELD(node_row, calls.inclusive_ns, nullptr, "inclusive", DURATION),
    UH_FIELD(node_row, calls.exclusive_ns, nullptr, "exclusive", DURATION),
    UH_FIELD(node_row, calls.count, nullptr, "count", COUNT),
    UH_STATEMENT_COLUMNS(node_row),
    UH_PLACE_FIELDS(node_row),
    UH_FIELD(node_row, label, nullptr, "timer", TEXT),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(tree, total_ns, "total_ns", nullptr, DURATION),
    UH_FIELD(tree, paths, "paths", nullptr, COUNT),
    UH_NESTED(tree, rows.nodes, "nodes", nullptr, ROWS, node_fields),
    UH_NESTED(tree, rows.lines, nullptr, "", ROWS, line_fields),
    {0},
};

static uh_calls sum_of_roots(const uh_call_table *table)
{
    uh_calls sum = {};
    for (size_t path = 1; path < table->paths.count; path++) {
        if (table->paths.all[path].parent == 0)
            uh_add_calls(&sum, table->calls[path]);
    }
    return sum;
}

static const void *make_row(void *context, uh_node node)
{
    tree *t = context;
    t->row = (node_row){node.path,  node.label,      t->share.text, t->table->calls[node.id],
                        node.place, t->row.allocated};
    uh_statement_fill(&t->row.allocated, &t->table->accounts, node.id);
    if (node.label)
        g_snprintf(t->share.text, sizeof t->share.text, "%5.1f%%",
                   100 * (double)t->row.calls.inclusive_ns / (double)uh_max(t->total_ns, 1));
    return &t->row;
}

static void free_tree(gpointer data)
{
    tree *t = data;
    uh_statement_free(&t->row.allocated);
    g_free(t);
}

static const char *headline(uh_report *report, uh_call_view view, uh_calls roots, int64_t paths)
{
    if (paths == 0 && view.timer)
        return uh_report_text(report, "No calls of '%s' in this part of the trace", view.timer);
    if (paths == 0)
        return "No zones in this part of the trace";
    uh_figure time = uh_show_duration(roots.inclusive_ns);
    if (!view.timer)
        return uh_report_text(report, "%s in %s call path%s", time.text, uh_show_count(paths).text,
                              uh_plural(paths));
    return uh_report_text(report, "%s in %s call%s of '%s', by %s", time.text,
                          uh_show_count(roots.count).text, uh_plural(roots.count), view.timer,
                          view.direction == UH_CALLS_TO_TIMER ? "caller" : "callee");
}

static bool choose_weight(const char *name, uh_call_view *view, GError **error)
{
    if (!name || strcmp(name, "time") == 0)
        return true;
    if (strcmp(name, "bytes") != 0 && strcmp(name, "allocations") != 0) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--sort needs time, bytes or allocations, not '%s'", name);
        return false;
    }
    view->weight = strcmp(name, "bytes") == 0 ? UH_BY_BYTES : UH_BY_ALLOCATIONS;
    return uh_need_allocations(view->heaps, error);
}

static bool choose_view(const uh_question *question, uh_call_view *view, GError **error)
{
    const uh_request *request = question->request;
    if (!uh_choose_heaps(question, &view->heaps, error) ||
        !choose_weight(request->sort, view, error))
        return false;
    if (request->depth == 0) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "--depth needs a number of levels, 1 or more");
        return false;
    }
    view->levels = (size_t)uh_max(request->depth, 0);
    if (view->direction == UH_CALLS_FROM_ROOTS)
        return true;
    if (!request->timer) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "name a timer with --timer NAME; unhitch stats lists them");
        return false;
    }
    view->timer = uh_zone_named(question->trace, request->timer, error);
    return view->timer != nullptr;
}

static const void *answer(const uh_question *question, uh_call_direction direction, GError **error)
{
    uh_call_view view = {.direction = direction};
    if (!choose_view(question, &view, error))
        return nullptr;
    g_autoptr(GError) refusal = nullptr;
    const uh_call_table *table = uh_gather_call_tree(question, view, &refusal);
    if (!table) {
        g_set_error(error, refusal->domain, refusal->code, "%s, or fewer levels with --depth",
                    refusal->message);
        return nullptr;
    }

    uh_report *report = question->report;
    uh_calls roots = sum_of_roots(table);
    tree *result = uh_report_keep(report, g_new(tree, 1), free_tree);
    *result = (tree){
        .total_ns = roots.inclusive_ns,
        .paths = (int64_t)table->paths.count - 1,
        .rows = uh_list_outline(question, table, make_row, result),
        .table = table,
    };
    if (roots.inclusive_ns == INT64_MAX)
        uh_report_warn(report, "the total time is too large to show in full");
    report->headline = headline(report, view, roots, result->paths);
    return result;
}

static const void *answer_tree(const uh_question *question, GError **error)
{
    return answer(question, UH_CALLS_FROM_ROOTS, error);
}

static const void *answer_callers(const uh_question *question, GError **error)
{
    return answer(question, UH_CALLS_TO_TIMER, error);
}

static const void *answer_callees(const uh_question *question, GError **error)
{
    return answer(question, UH_CALLS_FROM_TIMER, error);
}

static const uh_parameter depth = {"depth", "N", "Show only the first N levels", UH_PARAMETER_COUNT,
                                   offsetof(uh_request, depth)};
static const uh_parameter sort = {"sort", "time|bytes|allocations",
                                  "Order the paths, and choose the top ones, by this",
                                  UH_PARAMETER_TEXT, offsetof(uh_request, sort)};

/* `tree` takes all but the first. */
static const uh_parameter *const parameters[] = {
    &uh_parameter_timer,
    &uh_parameter_from,
    &uh_parameter_to,
    &uh_parameter_thread,
    &uh_parameter_track,
    &uh_parameter_gpu,
    &uh_parameter_async,
    &depth,
    &uh_parameter_heap,
    &uh_parameter_per_heap,
    &sort,
    &uh_parameter_top,
    nullptr,
};

const uh_query uh_query_tree = {
    .name = "tree",
    .summary = "Show the call tree, with the count and time of each path",
    .parameters = parameters + 1,
    .fields = fields,
    .main_rows = "nodes",
    .zones_only = true,
    .answer = answer_tree,
};

const uh_query uh_query_callers = {
    .name = "callers",
    .summary = "Show where a timer is called from, with its time from each caller",
    .parameters = parameters,
    .fields = fields,
    .main_rows = "nodes",
    .zones_only = true,
    .answer = answer_callers,
};

const uh_query uh_query_callees = {
    .name = "callees",
    .summary = "Show what a timer calls, from all of its callers together",
    .parameters = parameters,
    .fields = fields,
    .main_rows = "nodes",
    .zones_only = true,
    .answer = answer_callees,
};
