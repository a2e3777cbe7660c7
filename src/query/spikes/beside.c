#include "query/spikes/beside.h"

typedef struct pair {
    uh_calls here;
    uh_calls typical;
} pair;

typedef struct row {
    uh_node node;
    pair pair;
    int64_t excess_ns;
} row;

typedef struct twin_tree {
    uh_call_table table; /* with the larger time of each pair, to order the paths by */
    pair *pairs;         /* by path of the table */
    row latest;
} twin_tree;

const uh_field uh_beside_fields[] = {
    UH_FIELD(row, node.path, "path", nullptr, PATH),
    UH_FIELD(row, excess_ns, "excess_ns", "excess", DURATION),
    UH_FIELD(row, pair.here.inclusive_ns, "incl_ns", "inclusive", DURATION),
    UH_FIELD(row, pair.typical.inclusive_ns, "typical_incl_ns", "usually", DURATION),
    UH_FIELD(row, pair.here.exclusive_ns, "excl_ns", "exclusive", DURATION),
    UH_FIELD(row, pair.typical.exclusive_ns, "typical_excl_ns", "usually", DURATION),
    UH_FIELD(row, pair.here.count, "count", "count", COUNT),
    UH_FIELD(row, pair.typical.count, "typical_count", "usually", COUNT),
    UH_FIELD(row, node.place.text, nullptr, "site", TEXT),
    UH_FIELD(row, node.place.file, "file", nullptr, TEXT),
    UH_FIELD(row, node.place.line, "line", nullptr, NUMBER),
    UH_FIELD(row, node.label, nullptr, "timer", TEXT),
    {0},
};

static pair pair_of(const uh_comparison *c, uint32_t path)
{
    uh_cost cost = uh_cost_at(c, c->at, path);
    pair p = {.here = {cost.calls, cost.inclusive_ns, cost.exclusive_ns},
              .typical.count = uh_usual_for(c, path, UH_MEASURE_CALLS).typical};
    if (p.typical.count > 0) {
        p.typical.inclusive_ns = uh_usual_for(c, path, UH_MEASURE_INCLUSIVE).typical;
        p.typical.exclusive_ns = uh_usual_for(c, path, UH_MEASURE_EXCLUSIVE).typical;
    }
    return p;
}

/* The lens has met no paths but those of these frames, and each after its parent. */
static void grow(twin_tree *tree, const uh_comparison *c)
{
    g_autofree uint32_t *in_table = g_new0(uint32_t, c->paths->count);
    tree->pairs = g_new(pair, c->paths->count);
    for (uint32_t path = 1; path < c->paths->count; path++) {
        uh_path step = c->paths->all[path];
        if (step.parent != 0 && in_table[step.parent] == 0)
            continue;
        pair p = pair_of(c, path);
        if (p.here.count == 0 && p.typical.count == 0)
            continue;
        uint32_t id = in_table[path] =
            uh_path_to(&tree->table.paths, in_table[step.parent], step.site);
        uh_call_table_calls(&tree->table)[id].inclusive_ns =
            uh_max(p.here.inclusive_ns, p.typical.inclusive_ns);
        tree->pairs[id] = p;
    }
}

static const void *make_row(void *context, uh_node node)
{
    twin_tree *tree = context;
    pair p = tree->pairs[node.id];
    tree->latest = (row){node, p, p.here.inclusive_ns - p.typical.inclusive_ns};
    return &tree->latest;
}

static void free_tree(gpointer data)
{
    twin_tree *tree = data;
    uh_call_table_free(&tree->table);
    g_free(tree->pairs);
    g_free(tree);
}

uh_beside uh_set_beside_typical(const uh_question *question, const uh_stage *stage, size_t number)
{
    uh_scene *scene = uh_scene_new(stage);
    uh_scene_move(scene, number);
    uh_comparison frames = uh_scene_compare(scene, UH_ASPECT_FRAME);
    twin_tree *tree = uh_report_keep(question->report, g_new0(twin_tree, 1), free_tree);
    tree->table = uh_call_table_new(&stage->timers);
    grow(tree, &frames);

    uh_beside beside = {scene->frames[scene->at], scene->usual_duration.typical,
                        uh_list_outline(question, &tree->table, make_row, tree)};
    uh_scene_free(scene);
    return beside;
}
