#include "query/spikes/profile.h"

#include "query/trees/call_table.h"

void uh_profiler_free(uh_profiler *profiler)
{
    g_free(profiler->sums);
}

GArray *uh_profile_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uh_cost));
}

static void add_excerpt(void *context, const uh_excerpt *excerpt)
{
    uh_profiler *profiler = context;
    const uh_paths *paths = uh_lens_paths(profiler->lens);
    if (!uh_grow(&profiler->sums, &profiler->room, paths->count, sizeof *profiler->sums))
        g_error("out of memory");

    GArray *profile = profiler->profile;
    guint first_new = profile->len;
    for (const uh_glimpse *g = excerpt->zones; g < excerpt->zones + excerpt->count; g++) {
        uh_cost *sum = &profiler->sums[g->path];
        if (G_UNLIKELY(sum->path == 0)) {
            *sum =
                (uh_cost){.parent = paths->all[g->path].parent, .path = g->path, .longest = {1, 0}};
            g_array_append_vals(profile, sum, 1);
        }
        sum->calls += excerpt->is_first || !(g->zone->flags & UH_ZONE_RESUMED);
        sum->inclusive_ns += uh_time_within(g->zone, excerpt->window);
        if (G_UNLIKELY(g->zone->end_ns - g->zone->start_ns > uh_length_of(sum->longest))) {
            sum->longest = (uh_window){g->zone->start_ns, g->zone->end_ns};
            sum->site = g->zone->site;
        }
    }
    for (guint i = first_new; i < profile->len; i++) {
        uh_cost *cost = &g_array_index(profile, uh_cost, i);
        *cost = profiler->sums[cost->path];
        profiler->sums[cost->path].path = 0;
    }
}

void uh_profile_frame(uh_profiler *profiler, GArray *profile, const uh_frame *frame)
{
    profiler->profile = profile;
    uh_look_at_frame(profiler->lens, frame, add_excerpt, profiler);
}

void uh_profile_window(uh_profiler *profiler, GArray *profile, uint32_t track, uh_window window)
{
    profiler->profile = profile;
    uh_look_at_window(profiler->lens, track, window, add_excerpt, profiler);
}

static int by_parent_then_path(gconstpointer left, gconstpointer right)
{
    const uh_cost *a = left;
    const uh_cost *b = right;
    return a->parent != b->parent ? uh_order(a->parent, b->parent) : uh_order(a->path, b->path);
}

/* The index of the first cost that is not before this one. */
static size_t position_of(const GArray *profile, uint32_t parent, uint32_t path)
{
    const uh_cost wanted = {.parent = parent, .path = path};
    size_t low = 0;
    for (size_t high = profile->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_parent_then_path(&g_array_index(profile, uh_cost, middle), &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void uh_profile_finish(GArray *profile)
{
    g_array_sort(profile, by_parent_then_path);
    uh_cost *costs = (uh_cost *)profile->data;
    guint kept = 0;
    for (guint i = 0; i < profile->len; i++) {
        if (kept > 0 && costs[kept - 1].path == costs[i].path) {
            uh_cost *sum = &costs[kept - 1];
            if (uh_length_of(costs[i].longest) > uh_length_of(sum->longest)) {
                sum->longest = costs[i].longest;
                sum->site = costs[i].site;
            }
            sum->calls += costs[i].calls;
            sum->inclusive_ns =
                uh_min(uh_add_capped(sum->inclusive_ns, costs[i].inclusive_ns), UH_MAX_TIME - 1);
        } else {
            costs[kept++] = costs[i];
        }
    }
    g_array_set_size(profile, kept);

    for (uh_cost *cost = costs; kept > 0 && cost < costs + kept; cost++) {
        size_t count;
        const uh_cost *children = uh_costs_under(profile, cost->path, &count);
        cost->exclusive_ns = cost->inclusive_ns;
        for (size_t i = 0; i < count; i++)
            cost->exclusive_ns = uh_max(cost->exclusive_ns - children[i].inclusive_ns, 0);
    }
}

void uh_profile_drop_switches(GArray *profile, const uh_paths *paths)
{
    uh_cost *costs = (uh_cost *)profile->data;
    guint kept = 0;
    for (guint i = 0; i < profile->len; i++) {
        if (!uh_is_switch(paths, costs[i].path))
            continue;
        for (uint32_t path = costs[i].parent; path != 0; path = paths->all[path].parent) {
            uh_cost *above = &costs[position_of(profile, paths->all[path].parent, path)];
            above->inclusive_ns = uh_max(above->inclusive_ns - costs[i].inclusive_ns, 0);
        }
    }
    for (guint i = 0; i < profile->len; i++) {
        if (!uh_is_switch(paths, costs[i].path))
            costs[kept++] = costs[i];
    }
    g_array_set_size(profile, kept);
}

uh_cost uh_cost_in(const GArray *profile, uint32_t parent, uint32_t path)
{
    size_t position = position_of(profile, parent, path);
    if (position < profile->len && g_array_index(profile, uh_cost, position).path == path)
        return g_array_index(profile, uh_cost, position);
    return (uh_cost){.parent = parent, .path = path};
}

const uh_cost *uh_costs_under(const GArray *profile, uint32_t path, size_t *count)
{
    size_t first = position_of(profile, path, 0);
    *count = position_of(profile, path + 1, 0) - first;
    return *count > 0 ? &g_array_index(profile, uh_cost, first) : nullptr;
}
