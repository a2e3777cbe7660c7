#include "query/memory/stack_tree.h"

enum {
    MOST_CALLER_PATHS = 2'000'000 /* as these can be the square of the stacks' number */
};

const uh_parameter uh_parameter_measure = {
    "measure", "MEASURE", "Weigh stacks by allocated (the default), live, peak, count or churn",
    UH_PARAMETER_TEXT, offsetof(uh_request, sort)};
const uh_parameter uh_parameter_frames_by = {
    "by", "WHAT", "Tell frames apart by function (the default), line or file", UH_PARAMETER_TEXT,
    offsetof(uh_request, by)};

static void free_tree(gpointer data)
{
    uh_stack_tree *tree = data;
    uh_paths_free(&tree->paths);
    g_array_unref(tree->own);
    g_free(tree);
}

/* An empty tree like the model. */
static uh_stack_tree *new_tree(const uh_stack_tree *model)
{
    uh_stack_tree *tree = g_memdup2(model, sizeof *model);
    tree->paths = uh_paths_new(model->paths.timers);
    tree->own = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uh_weight)), 1);
    return uh_report_keep(model->survey->question->report, tree, free_tree);
}

static uint32_t extend(uh_stack_tree *tree, uint32_t parent, uint32_t frame)
{
    uint32_t path = uh_deep_path_to(&tree->paths, parent, frame);
    if (path == tree->own->len)
        g_array_set_size(tree->own, path + 1);
    return path;
}

uh_weight *uh_total_weights(const uh_stack_tree *tree)
{
    uh_weight *totals = g_memdup2(tree->own->data, tree->own->len * sizeof *totals);
    for (size_t path = tree->paths.count; --path > 0;)
        uh_add_weight(&totals[tree->paths.all[path].parent], totals[path]);
    return totals;
}

/* ---- From the roots ---- */

typedef struct weighing {
    const uh_survey *survey;
    uh_measure measure;
    uh_weight *origins[UH_MAX_WORKERS];
    uh_weight *own; /* in a worker's copy */
} weighing;

static inline void visit(void *context, const uh_life *life, const uh_stay *stay, double sign)
{
    const weighing *w = context;
    if (uh_counts_as(w->measure, w->survey, life, stay))
        uh_add_weight(&w->own[life->origin],
                      (uh_weight){sign * life->estimate.bytes, sign * life->estimate.count});
}

static void weigh_block(void *context, uh_scanner *scanner, size_t index)
{
    weighing w = *(const weighing *)context;
    w.own = w.origins[scanner->worker];
    uh_visit_lives(w.survey, scanner, index, nullptr, visit, &w);
}

/* By origin. The caller frees them. */
static uh_weight *weigh(const uh_survey *survey, uh_measure measure)
{
    guint count = survey->table.origins->len;
    weighing w = {survey, measure, .origins = {g_new0(uh_weight, count)}};
    for (unsigned worker = 1; worker < uh_worker_count(); worker++)
        w.origins[worker] = g_new0(uh_weight, count);
    uh_survey_scan(survey, weigh_block, &w);
    for (unsigned worker = 1; worker < UH_MAX_WORKERS && w.origins[worker]; worker++) {
        for (guint id = 0; id < count; id++)
            uh_add_weight(&w.origins[0][id], w.origins[worker][id]);
        g_free(w.origins[worker]);
    }
    return w.origins[0];
}

static void add_stacks(uh_stack_tree *tree, const uh_weight *origins)
{
    const uh_stack_table *table = &tree->survey->table;
    g_autofree bool *needed = g_new0(bool, table->stacks->len);
    for (guint id = 0; id < table->origins->len; id++)
        needed[uh_origin_at(table, id)->stack] |= origins[id].count > 0;
    for (guint number = table->stacks->len; --number > 0;)
        needed[uh_stack_at(table, number).parent] |= needed[number];

    g_autofree uint32_t *path_of = g_new0(uint32_t, table->stacks->len);
    for (guint number = 1; number < table->stacks->len; number++) {
        uh_stack stack = uh_stack_at(table, number);
        path_of[number] = path_of[stack.parent];
        if (needed[number] && !tree->survey->selection->hidden[stack.frame])
            path_of[number] = extend(tree, path_of[number], stack.frame);
    }
    for (guint id = 0; id < table->origins->len; id++) {
        if (origins[id].count <= 0)
            continue;
        uint32_t path = path_of[uh_origin_at(table, id)->stack];
        path = path ? path : extend(tree, 0, 0);
        uh_add_weight(uh_own_weight(tree, path), origins[id]);
    }
}

static void free_groups(gpointer groups)
{
    uh_timers_free(groups);
    g_free(groups);
}

uh_stack_tree *uh_grow_stack_tree(const uh_question *question, GError **error)
{
    uh_stack_tree model = {
        .ranking = uh_choose_ranking(question->request, uh_parameter_measure.name, false, error),
        .grouping = UH_BY_NAME,
    };
    if (!model.ranking || !uh_choose_grouping(question->request, &model.grouping, error))
        return nullptr;
    uh_survey *survey = uh_survey_new(question, error);
    if (!survey)
        return nullptr;
    uh_survey_prepare(survey, model.ranking->measure == UH_LIVE_AT_PEAK);

    uh_timers groups = uh_group_sites(survey->table.frames, model.grouping);
    model.survey = survey;
    model.paths.timers =
        uh_report_keep(question->report, g_memdup2(&groups, sizeof groups), free_groups);
    uh_stack_tree *tree = new_tree(&model);
    g_autofree uh_weight *origins = weigh(survey, model.ranking->measure);
    add_stacks(tree, origins);
    return tree;
}

/* ---- Around a run of calls ---- */

/* The table's own texts for the run, which the caller frees as an array, or NULL. */
static GPtrArray *find_names(const uh_stack_tree *tree, const char *const *run, GError **error)
{
    const uh_stack_table *table = &tree->survey->table;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint frame = 0; frame < table->frames->len; frame++)
        g_ptr_array_add(known, (gpointer)uh_frame_label(tree, uh_stack_frame_at(table, frame)));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint index; *run; run++) {
        if (!g_ptr_array_find_with_equal_func(known, *run, g_str_equal, &index)) {
            uh_set_unknown_name(error, tree->grouping == UH_BY_FILE ? "file" : "function", *run,
                                known);
            return nullptr;
        }
        g_ptr_array_add(names, g_ptr_array_index(known, index));
    }
    return g_steal_pointer(&names);
}

/* If a path ends in the run, returns the one that ends in the run's first name. Otherwise 0. */
static uint32_t start_of_run(const uh_stack_tree *tree, const GPtrArray *names, uint32_t path)
{
    for (guint i = names->len; path != 0; path = tree->paths.all[path].parent) {
        if (uh_name_in_tree(tree, path) != g_ptr_array_index(names, --i))
            return 0;
        if (i == 0)
            return path;
    }
    return 0;
}

uh_stack_tree *uh_callees_of_run(const uh_stack_tree *tree, const char *const *run, GError **error)
{
    g_autoptr(GPtrArray) names = find_names(tree, run, error);
    if (!names)
        return nullptr;
    uh_stack_tree *callees = new_tree(tree);
    g_autofree uint32_t *image = g_new0(uint32_t, tree->paths.count);
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        uh_path old = tree->paths.all[path];
        if (image[old.parent] == 0 && start_of_run(tree, names, path) == 0)
            continue;
        image[path] = extend(callees, image[old.parent], old.site);
        uh_add_weight(uh_own_weight(callees, image[path]), *uh_own_weight(tree, path));
    }
    return callees;
}

/* One place of the run in the tree, on its way out to the root. */
typedef struct climber {
    uint32_t next;  /* in the tree, or 0 once it is at the root */
    uint32_t image; /* in the tree of callers */
    uh_weight weight;
} climber;

static GArray *find_climbers(const uh_stack_tree *tree, const GPtrArray *names)
{
    GArray *climbers = g_array_new(FALSE, FALSE, sizeof(climber));
    g_autofree uh_weight *totals = uh_total_weights(tree);
    g_autofree bool *is_inside = g_new0(bool, tree->paths.count);
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        is_inside[path] = is_inside[tree->paths.all[path].parent];
        uint32_t start = is_inside[path] ? 0 : start_of_run(tree, names, path);
        if (start) {
            is_inside[path] = true;
            g_array_append_vals(climbers, &(climber){start, 0, totals[path]}, 1);
        }
    }
    return climbers;
}

/* All climb a level at a time, so that a tree that gets too large lacks only its far end. */
uh_stack_tree *uh_callers_of_run(const uh_stack_tree *tree, const char *const *run, GError **error)
{
    g_autoptr(GPtrArray) names = find_names(tree, run, error);
    if (!names)
        return nullptr;
    uh_stack_tree *callers = new_tree(tree);
    g_autoptr(GArray) climbers = find_climbers(tree, names);
    for (size_t levels = 1; climbers->len > 0; levels++) {
        bool is_last =
            callers->paths.count > MOST_CALLER_PATHS || uh_trace_cancelled(tree->survey->trace);
        if (is_last)
            uh_report_warn(tree->survey->question->report,
                           "there are too many callers, so those past level %zu are left out",
                           levels);
        guint left = 0;
        for (guint i = 0; i < climbers->len; i++) {
            climber c = g_array_index(climbers, climber, i);
            c.image = extend(callers, c.image, tree->paths.all[c.next].site);
            c.next = tree->paths.all[c.next].parent;
            if (c.next == 0 || is_last)
                uh_add_weight(uh_own_weight(callers, c.image), c.weight);
            else
                g_array_index(climbers, climber, left++) = c;
        }
        g_array_set_size(climbers, left);
    }
    return callers;
}
