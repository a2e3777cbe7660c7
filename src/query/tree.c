/* The queries `tree`, `callers` and `callees`: the call tree, and the two wings of one timer. */
#include "query/call_tree.h"
#include "query/outline.h"
#include "query/units.h"
#include "query/whereabouts.h"

enum {
    TEXT_ROWS = 20,      /* as many as text shows unless it is told */
    DEEPEST_INDENT = 32, /* levels; a deeper line gives its depth as a number */
};

typedef struct node_row {
    const char **path;
    const char *label; /* the last name, indented */
    const char *share_text;
    uh_calls calls;
    uh_place place;
} node_row;

/* Text has rows apart from those of the other formats, as it shows fewer and has to choose them. */
typedef struct tree {
    int64_t total_ns;
    int64_t paths;
    uh_rows nodes;
    uh_rows lines;
} tree;

static const uh_field node_fields[] = {
    UH_FIELD(node_row, path, "path", NULL, PATH),
    UH_FIELD(node_row, calls.count, "count", NULL, COUNT),
    UH_FIELD(node_row, calls.inclusive_ns, "incl_ns", NULL, DURATION),
    UH_FIELD(node_row, calls.exclusive_ns, "excl_ns", NULL, DURATION),
    UH_PLACE_FIELDS(node_row),
    {0},
};

static const uh_field line_fields[] = {
    UH_FIELD(node_row, share_text, NULL, " share", TEXT),
    UH_FIELD(node_row, calls.inclusive_ns, NULL, "inclusive", DURATION),
    UH_FIELD(node_row, calls.exclusive_ns, NULL, "exclusive", DURATION),
    UH_FIELD(node_row, calls.count, NULL, "count", COUNT),
    UH_PLACE_FIELDS(node_row),
    UH_FIELD(node_row, label, NULL, "timer", TEXT),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(tree, total_ns, "total_ns", NULL, DURATION),
    UH_FIELD(tree, paths, "paths", NULL, COUNT),
    UH_NESTED(tree, nodes, "nodes", NULL, ROWS, node_fields),
    UH_NESTED(tree, lines, NULL, "", ROWS, line_fields),
    {0},
};

/* Rows are made one at a time, because all their paths together are square in the depth. */
typedef struct row_maker {
    uh_report *report;
    const uh_trace *trace;
    const uh_call_table *table;
    uint32_t *order;
    int64_t total_ns;

    /* The latest row, and what it points to. */
    node_row row;
    GPtrArray *names;
    GString *label;
    uh_figure share;
} row_maker;

static uh_calls sum_of_roots(const uh_call_table *table)
{
    uh_calls sum = {0};
    for (size_t path = 1; path < table->paths.count; path++) {
        if (table->paths.all[path].parent == 0)
            uh_add_calls(&sum, table->calls[path]);
    }
    return sum;
}

static const void *make_node(void *context, size_t index)
{
    row_maker *m = context;
    const uh_paths *paths = &m->table->paths;
    uint32_t path = m->order[index];
    g_ptr_array_set_size(m->names, (gint)uh_path_length(paths, path) + 1);
    m->row = (node_row){
        .path = (const char **)m->names->pdata,
        .calls = m->table->calls[path],
        .place = uh_place_of(m->report, uh_site_at(m->trace, paths->all[path].site)),
    };
    uh_path_names(paths, path, m->row.path);
    return &m->row;
}

static const void *make_line(void *context, size_t index)
{
    row_maker *m = context;
    make_node(m, index);
    guint depth = m->names->len - 2;
    g_string_printf(m->label, "%*s", 2 * (int)MIN(depth, DEEPEST_INDENT), "");
    if (depth > DEEPEST_INDENT)
        g_string_append_printf(m->label, "[%u] ", depth);
    m->row.label = g_string_append(m->label, m->row.path[depth])->str;

    double share = (double)m->row.calls.inclusive_ns / (double)uh_max(m->total_ns, 1);
    g_snprintf(m->share.text, sizeof m->share.text, "%5.1f%%", 100 * share);
    m->row.share_text = m->share.text;
    return &m->row;
}

static void free_maker(gpointer data)
{
    row_maker *m = data;
    g_free(m->order);
    g_ptr_array_unref(m->names);
    g_string_free(m->label, TRUE);
    g_free(m);
}

/* `shown` is how many rows will be printed if the request does not say. */
static row_maker *maker_new(const uh_question *question, const uh_call_table *table,
                            const uh_outline *outline, size_t shown)
{
    int64_t top = question->request->top;
    row_maker *m = uh_report_keep(question->report, g_new(row_maker, 1), free_maker);
    *m = (row_maker){
        .report = question->report,
        .trace = question->trace,
        .table = table,
        .order = uh_outline_top(outline, top < 0 ? shown : (size_t)top),
        .total_ns = sum_of_roots(table).inclusive_ns,
        .names = g_ptr_array_new(),
        .label = g_string_new(NULL),
    };
    return m;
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

static bool choose_view(const uh_question *question, uh_call_view *view, GError **error)
{
    const uh_request *request = question->request;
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
    return view->timer != NULL;
}

static const void *answer(const uh_question *question, uh_call_direction direction, GError **error)
{
    uh_call_view view = {.direction = direction};
    if (!choose_view(question, &view, error))
        return NULL;
    g_autoptr(GError) refusal = NULL;
    const uh_call_table *table = uh_gather_call_tree(question, view, &refusal);
    if (!table) {
        g_set_error(error, refusal->domain, refusal->code, "%s, or fewer levels with --depth",
                    refusal->message);
        return NULL;
    }

    uh_report *report = question->report;
    uh_outline outline = uh_outline_new(table);
    uh_calls roots = sum_of_roots(table);
    tree *result = uh_report_alloc(report, sizeof *result);
    *result = (tree){
        .total_ns = roots.inclusive_ns,
        .paths = (int64_t)outline.count,
        .nodes = {.count = outline.count,
                  .make = make_node,
                  .context = maker_new(question, table, &outline, outline.count)},
        .lines = {.count = outline.count,
                  .make = make_line,
                  .context = maker_new(question, table, &outline, TEXT_ROWS)},
    };
    uh_outline_free(&outline);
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

/* `tree` takes all but the first. */
static const uh_parameter *const parameters[] = {
    &uh_parameter_timer, &uh_parameter_from,
    &uh_parameter_to,    &uh_parameter_thread,
    &uh_parameter_gpu,   &depth,
    &uh_parameter_top,   NULL,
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
