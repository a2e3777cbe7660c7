/* The `memory-tree` query: memory by call path, from the roots or on either side of some calls. */
#include "query/memory/site_rows.h"
#include "query/memory/stack_tree.h"
#include "query/rank.h"
#include "query/trees/outline_rows.h"
#include "query/units.h"

enum {
    HEAVIEST_STACKS = 20
};

typedef struct node_row {
    uh_frame_name name;
    int64_t depth;
    int64_t bytes;
    int64_t self_bytes;
    int64_t count;
    int64_t rank;
    const char *share;
    const char *label;
    uint32_t id;
    const char **path;
} node_row;

typedef struct memory_tree memory_tree;

/* Rows in one order, made as they are asked for. */
typedef struct listing {
    memory_tree *owner;
    const uint32_t *order;
} listing;

struct memory_tree {
    const char *measure;
    int64_t bytes;
    int64_t count;
    int64_t paths;
    uh_rows nodes;
    uh_rows lines;
    uh_rows functions;
    uh_rows stacks;

    /* For making the rows. */
    uh_report *report;
    const uh_stack_tree *tree;
    const uh_weight *totals;
    uint32_t *depths;
    listing listings[2];
    node_row row;
    uh_figure share;
    GString *label;
};

#define WEIGHT_FIELDS                                                                              \
    UH_FIELD(node_row, bytes, "bytes", nullptr, BYTES),                                            \
        UH_FIELD(node_row, count, "count", nullptr, COUNT)

static const uh_field node_fields[] = {
    UH_FIELD(node_row, depth, "depth", nullptr, NUMBER),
    UH_FRAME_NAME_FIELDS(node_row),
    WEIGHT_FIELDS,
    UH_FIELD(node_row, self_bytes, "self_bytes", nullptr, BYTES),
    {0},
};

static const uh_field line_fields[] = {
    UH_FIELD(node_row, share, nullptr, " share", TEXT),
    UH_FIELD(node_row, bytes, nullptr, "bytes", BYTES),
    UH_FIELD(node_row, self_bytes, nullptr, "self", BYTES),
    UH_FIELD(node_row, count, nullptr, "blocks", COUNT),
    UH_FIELD(node_row, name.place, nullptr, "site", TEXT),
    UH_FIELD(node_row, label, nullptr, "function", TEXT),
    {0},
};

static const uh_field stack_fields[] = {
    UH_FIELD(node_row, path, "path", nullptr, PATH),
    WEIGHT_FIELDS,
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(memory_tree, measure, "measure", nullptr, TEXT),
    UH_FIELD(memory_tree, bytes, "bytes", nullptr, BYTES),
    UH_FIELD(memory_tree, count, "count", nullptr, COUNT),
    UH_FIELD(memory_tree, paths, "paths", nullptr, COUNT),
    UH_NESTED(memory_tree, nodes, "nodes", nullptr, ROWS, node_fields),
    UH_NESTED(memory_tree, lines, nullptr, "", ROWS, line_fields),
    UH_NESTED(memory_tree, functions, "functions", nullptr, ROWS, node_fields + 1),
    UH_NESTED(memory_tree, stacks, "stacks", nullptr, ROWS, stack_fields),
    {0},
};

static node_row row_of(const memory_tree *t, uint32_t frame, uh_weight total, uh_weight own)
{
    return (node_row){
        .name = uh_name_frame(t->report, uh_stack_frame_at(&t->tree->survey->table, frame),
                              t->tree->grouping),
        .bytes = uh_whole(total.bytes),
        .self_bytes = uh_whole(own.bytes),
        .count = uh_whole(total.count),
        .rank = uh_ranked_weight(t->tree, total),
    };
}

static const void *make_row(void *context, size_t index)
{
    const listing *l = context;
    memory_tree *t = l->owner;
    uint32_t path = l->order[index];
    node_row *row = &t->row;
    *row = row_of(t, t->tree->paths.all[path].site, t->totals[path], *uh_own_weight(t->tree, path));
    row->depth = t->depths[path];
    row->label = uh_indented(t->label, row->name.function ? row->name.function : row->name.place,
                             t->depths[path]);
    g_snprintf(t->share.text, sizeof t->share.text, "%5.1f%%",
               100 * (double)row->rank /
                   (double)uh_max(uh_ranked_weight(t->tree, t->totals[0]), 1));
    row->share = t->share.text;
    return row;
}

/* Text has rows of its own, as it shows fewer and has to choose them. */
static void list_nodes(memory_tree *t, const uh_outline *outline, int64_t top, size_t shallow)
{
    uh_rows *rows[] = {&t->nodes, &t->lines};
    size_t unless_told[] = {shallow, UH_TEXT_ROWS};
    for (size_t i = 0; i < UH_COUNT(rows); i++) {
        size_t wanted = top < 0 ? unless_told[i] : (size_t)top;
        uint32_t *order = uh_outline_top(outline, wanted == 0 ? shallow : MIN(wanted, shallow));
        t->listings[i] = (listing){t, uh_report_keep(t->report, order, g_free)};
        *rows[i] = (uh_rows){.count = shallow, .make = make_row, .context = &t->listings[i]};
    }
}

/* A function that is in a stack several times has its weight once. */
static GArray *list_functions(const memory_tree *t, const uh_outline *outline)
{
    const uh_paths *paths = &t->tree->paths;
    g_autofree uh_weight *totals = g_new0(uh_weight, paths->timers->count);
    g_autofree uh_weight *own = g_new0(uh_weight, paths->timers->count);
    g_autofree uint32_t *open = g_new0(uint32_t, paths->timers->count);
    uint32_t previous = 0;
    for (size_t i = 0; i < outline->count; i++) {
        uint32_t path = outline->paths[i];
        uint32_t group = paths->all[path].timer;
        for (; previous != paths->all[path].parent; previous = paths->all[previous].parent)
            open[paths->all[previous].timer]--;
        if (open[group]++ == 0)
            uh_add_weight(&totals[group], t->totals[path]);
        uh_add_weight(&own[group], *uh_own_weight(t->tree, path));
        previous = path;
    }

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(node_row));
    for (uint32_t group = 0; group < paths->timers->count; group++) {
        ptrdiff_t frame =
            paths->timers->sites[group] - uh_stack_frame_at(&t->tree->survey->table, 0);
        node_row row = row_of(t, (uint32_t)frame, totals[group], own[group]);
        if (totals[group].count > 0)
            g_array_append_val(rows, row);
    }
    uh_sort_descending(rows, offsetof(node_row, rank));
    return rows;
}

static int heavier_first(gconstpointer left, gconstpointer right)
{
    return uh_order(((const node_row *)right)->rank, ((const node_row *)left)->rank);
}

static GArray *list_stacks(const memory_tree *t, const uh_outline *outline)
{
    const uh_paths *paths = &t->tree->paths;
    uh_shortlist heaviest = uh_shortlist_new(sizeof(node_row), HEAVIEST_STACKS, heavier_first);
    for (size_t i = 0; i < outline->count; i++) {
        uh_weight own = *uh_own_weight(t->tree, outline->paths[i]);
        if (own.count > 0)
            uh_shortlist_offer(&heaviest, &(node_row){.bytes = uh_whole(own.bytes),
                                                      .count = uh_whole(own.count),
                                                      .rank = uh_ranked_weight(t->tree, own),
                                                      .id = outline->paths[i]});
    }
    GArray *rows = uh_shortlist_finish(&heaviest);
    for (guint i = 0; i < rows->len; i++) {
        node_row *row = &g_array_index(rows, node_row, i);
        row->path = uh_report_alloc(t->report, (t->depths[row->id] + 2) * sizeof *row->path);
        for (uint32_t path = row->id; path != 0; path = paths->all[path].parent)
            row->path[t->depths[path]] = uh_name_in_tree(t->tree, path);
    }
    return rows;
}

static void free_label(gpointer label)
{
    g_string_free(label, TRUE);
}

static memory_tree *describe(const uh_question *question, const uh_stack_tree *tree)
{
    uh_report *report = question->report;
    const uh_paths *paths = &tree->paths;
    const uh_weight *totals = uh_report_keep(report, uh_total_weights(tree), g_free);
    memory_tree *t = uh_report_alloc(report, sizeof *t);
    *t = (memory_tree){
        .measure = tree->ranking->name,
        .bytes = uh_whole(totals[0].bytes),
        .count = uh_whole(totals[0].count),
        .paths = (int64_t)paths->count - 1,
        .report = report,
        .tree = tree,
        .totals = totals,
        .depths = uh_report_alloc(report, paths->count * sizeof *t->depths),
        .label = uh_report_keep(report, g_string_new(nullptr), free_label),
    };
    int64_t *weights = g_new0(int64_t, paths->count);
    int64_t levels = question->request->depth;
    size_t shallow = 0;
    for (size_t path = 1; path < paths->count; path++) {
        uint32_t parent = paths->all[path].parent;
        t->depths[path] = parent ? t->depths[parent] + 1 : 0;
        bool is_shallow = levels <= 0 || t->depths[path] < levels;
        weights[path] = is_shallow ? uh_ranked_weight(tree, totals[path]) : -1;
        shallow += is_shallow;
    }
    uh_outline outline = uh_outline_by(paths, weights);
    list_nodes(t, &outline, question->request->top, shallow);
    t->functions = uh_report_rows(report, list_functions(t, &outline));
    t->stacks = uh_report_rows(report, list_stacks(t, &outline));
    uh_outline_free(&outline);
    return t;
}

static const char *headline(const memory_tree *t, const uh_request *request)
{
    const char *const *run = request->callers ? request->callers : request->callees;
    g_autoptr(GString) out = g_string_new(nullptr);
    g_string_printf(out, "%s in %s block%s %s", uh_show_bytes(t->bytes).text,
                    uh_show_count(t->count).text, uh_plural(t->count), t->tree->ranking->phrase);
    for (size_t i = 0; run && run[i]; i++)
        g_string_append_printf(out, " %s '%s'", i > 0 ? ">" : "under", run[i]);
    g_string_append_printf(out, ", by %s",
                           !run               ? "call path"
                           : request->callers ? "caller"
                                              : "callee");
    return uh_report_text(t->report, "%s", out->str);
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    if (request->callers && request->callees) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "give either --callers or --callees, not both");
        return nullptr;
    }
    const uh_stack_tree *tree = uh_grow_stack_tree(question, error);
    if (tree && request->callers)
        tree = uh_callers_of_run(tree, request->callers, error);
    if (tree && request->callees)
        tree = uh_callees_of_run(tree, request->callees, error);
    if (!tree)
        return nullptr;
    const memory_tree *result = describe(question, tree);
    question->report->headline = headline(result, request);
    return result;
}

static const uh_parameter callers = {"callers", "FUNCTION",
                                     "Show where this is called from; repeat it for a run of calls",
                                     UH_PARAMETER_TEXTS, offsetof(uh_request, callers)};
static const uh_parameter callees = {"callees", "FUNCTION",
                                     "Show what this calls; repeat it for a run of calls",
                                     UH_PARAMETER_TEXTS, offsetof(uh_request, callees)};

static const uh_parameter depth = {"depth", "N", "Show only the first N levels; 0 for all",
                                   UH_PARAMETER_COUNT, offsetof(uh_request, depth)};

const uh_query uh_query_memory_tree = {
    .name = "memory-tree",
    .summary = "Show memory by call path, or by the callers or callees of a function",
    .parameters = (const uh_parameter *const[]){&callers, &callees, &depth, &uh_parameter_measure,
                                                &uh_parameter_frames_by, &uh_parameter_filter,
                                                &uh_parameter_zones, &uh_parameter_shorter,
                                                &uh_parameter_from, &uh_parameter_to,
                                                &uh_parameter_thread, &uh_parameter_track,
                                                &uh_parameter_table, &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "nodes",
    .answer = answer,
};
