#include "query/trees/outline.h"

#include "query/rank.h"

typedef struct ranking {
    const uh_paths *paths;
    const int64_t *weights;
} ranking;

/* Exclusive figures count because the callers of inner instances have no other. */
static int64_t own_weight(const uh_call_table *table, size_t path)
{
    if (table->weight == UH_BY_TIME)
        return uh_max(table->calls[path].inclusive_ns, table->calls[path].exclusive_ns);
    uh_spending total = uh_accounts_total(&table->accounts, path);
    if (table->weight == UH_BY_BYTES)
        return uh_max(total.inclusive.bytes, total.exclusive.bytes);
    return uh_max(total.inclusive.count, total.exclusive.count);
}

static int64_t *weigh(const uh_call_table *table)
{
    int64_t *weights = g_new0(int64_t, table->paths.count);
    for (size_t path = table->paths.count; --path > 0;) {
        int64_t *parents = &weights[table->paths.all[path].parent];
        weights[path] = uh_max(weights[path], own_weight(table, path));
        *parents = uh_max(*parents, weights[path]);
    }
    return weights;
}

/* Siblings stand together, heaviest first and then by name. */
static int compare_paths(gconstpointer left, gconstpointer right, gpointer context)
{
    const ranking *r = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    const uh_path *all = r->paths->all;
    const uh_source_site *const *sites = r->paths->timers->sites;
    int order = uh_order(all[a].parent, all[b].parent);
    order = order ? order : uh_order(r->weights[b], r->weights[a]);
    return order ? order : strcmp(sites[all[a].timer]->name, sites[all[b].timer]->name);
}

uh_outline uh_outline_new(const uh_call_table *table)
{
    return uh_outline_by(&table->paths, weigh(table));
}

uh_outline uh_outline_by(const uh_paths *paths, int64_t *weights)
{
    const uh_path *all = paths->all;
    size_t count = paths->count - 1;
    uh_outline outline = {g_new(uint32_t, count), count, weights};

    g_autofree uint32_t *ranked = g_new(uint32_t, count);
    g_autofree uint32_t *descendants = g_new0(uint32_t, count + 1);
    for (uint32_t path = (uint32_t)count; path > 0; path--) {
        ranked[path - 1] = path;
        descendants[all[path].parent] += descendants[path] + 1;
    }
    g_qsort_with_data(ranked, (gint)count, sizeof *ranked, compare_paths,
                      &(ranking){paths, weights});

    /* Parents have lower numbers, so each has its place before its children are given theirs. */
    g_autofree uint32_t *next_child_at = g_new0(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        uint32_t path = ranked[i];
        uint32_t *place = &next_child_at[all[path].parent];
        outline.paths[*place] = path;
        next_child_at[path] = *place + 1;
        *place += descendants[path] + 1;
    }
    return outline;
}

void uh_outline_free(uh_outline *outline)
{
    g_free(outline->paths);
    g_free(outline->weights);
}

/* A parent is no lighter than its child and comes before it, so it is also chosen before it. */
uint32_t *uh_outline_top(const uh_outline *outline, size_t top)
{
    size_t count = outline->count;
    if (top == 0 || top >= count)
        return g_memdup2(outline->paths, count * sizeof *outline->paths);

    g_autofree int64_t *weights = g_memdup2(outline->weights + 1, count * sizeof *weights);
    int64_t lightest = uh_value_at_rank(weights, count, count - top);
    size_t ties = top;
    for (size_t i = 0; i < count; i++)
        ties -= weights[i] > lightest;

    uint32_t *paths = g_new(uint32_t, count);
    uint32_t *chosen = paths;
    uint32_t *others = paths + top;
    for (size_t i = 0; i < count; i++) {
        uint32_t path = outline->paths[i];
        bool is_tie = outline->weights[path] == lightest && ties > 0;
        ties -= is_tie;
        if (is_tie || outline->weights[path] > lightest)
            *chosen++ = path;
        else
            *others++ = path;
    }
    return paths;
}
