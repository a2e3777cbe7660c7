#include "query/profile.h"

enum {
    FIRST_SLOTS = 256
};

uh_profiler uh_profiler_new(uh_trace *trace, const uh_timers *timers, uh_scanner *scanner)
{
    uh_profiler profiler = {
        .trace = trace,
        .timers = timers,
        .scanner = scanner,
        .paths = g_array_new(FALSE, TRUE, sizeof(uh_path)),
        .children = g_new0(uint32_t, FIRST_SLOTS),
        .slots = FIRST_SLOTS,
        .cost_of = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
        .stack = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
    };
    g_array_set_size(profiler.paths, 1);
    g_array_set_size(profiler.cost_of, 1);
    return profiler;
}

void uh_profiler_free(uh_profiler *profiler)
{
    g_array_unref(profiler->paths);
    g_free(profiler->children);
    g_array_unref(profiler->cost_of);
    g_array_unref(profiler->stack);
}

/* The slot that holds this child, or the empty one where it belongs. */
static uint32_t *slot_of(const uh_profiler *profiler, uint32_t parent, uint32_t timer)
{
    size_t hash = (size_t)((((uint64_t)parent << 32 | timer) * 0x9e3779b97f4a7c15U) >> 32);
    for (;; hash++) {
        uint32_t *slot = &profiler->children[hash & (profiler->slots - 1)];
        const uh_path *path = uh_path_at(profiler, *slot);
        if (*slot == 0 || (path->parent == parent && path->timer == timer))
            return slot;
    }
}

static uint32_t child_of(uh_profiler *profiler, uint32_t parent, uint32_t site)
{
    uh_path path = {parent, profiler->timers->of_site[site], site};
    uint32_t *slot = slot_of(profiler, parent, path.timer);
    if (*slot)
        return *slot;

    uint32_t child = *slot = profiler->paths->len;
    g_array_append_val(profiler->paths, path);
    g_array_set_size(profiler->cost_of, profiler->paths->len);
    if (profiler->paths->len > profiler->slots / 2) {
        g_free(profiler->children);
        profiler->slots *= 4;
        profiler->children = g_new0(uint32_t, profiler->slots);
        for (uint32_t i = 1; i <= child; i++)
            *slot_of(profiler, uh_path_at(profiler, i)->parent, uh_path_at(profiler, i)->timer) = i;
    }
    return child;
}

static uh_path_cost *cost_of(uh_profiler *profiler, GArray *costs, uint32_t path)
{
    uint32_t *place = &g_array_index(profiler->cost_of, uint32_t, path);
    if (*place >= costs->len || g_array_index(costs, uh_path_cost, *place).path != path) {
        *place = costs->len;
        g_array_append_vals(costs, &(uh_path_cost){.path = path}, 1);
    }
    return &g_array_index(costs, uh_path_cost, *place);
}

/* Zones are in order of their start, which several may share. */
static const uh_zone *find_frame(const uh_walk *walk, const uh_frame *frame)
{
    size_t low = 0;
    for (size_t high = walk->zone_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (walk->zones[middle].start_ns < frame->start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < walk->zone_count && walk->zones[low].start_ns == frame->start_ns; low++) {
        const uh_zone *zone = &walk->zones[low];
        bool ends_alike = zone->end_ns == frame->start_ns + frame->duration_ns;
        if (zone->depth == frame->depth && (ends_alike || (zone->flags & UH_ZONE_ELSEWHERE)))
            return zone;
    }
    return NULL;
}

/* Adds the zones from `root`, which is the frame, for as long as they are inside it. */
static void add_subtree(uh_profiler *profiler, GArray *costs, const uh_zone *root)
{
    const uh_walk *walk = &profiler->scanner->walk;
    if (profiler->stack->len < walk->zone_count)
        g_array_set_size(profiler->stack, (guint)walk->zone_count);
    uint32_t *stack = (uint32_t *)profiler->stack->data;
    g_array_index(profiler->paths, uh_path, 0).site = root->site;

    const uh_zone *zone = root;
    do {
        size_t depth = (size_t)(zone->depth - root->depth);
        stack[depth] = depth ? child_of(profiler, stack[depth - 1], zone->site) : 0;
        uh_path_cost *cost = cost_of(profiler, costs, stack[depth]);
        if (!(zone->flags & UH_ZONE_ELSEWHERE)) {
            cost->calls++;
            cost->self_ns += zone->self_ns;
        }
        zone++;
    } while (zone < walk->zones + walk->zone_count && zone->depth > root->depth);
}

GArray *uh_profile_frame(uh_profiler *profiler, const uh_frame *frame)
{
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(uh_path_cost));
    const uh_track *track = uh_track_at(profiler->trace, frame->track);
    int64_t end_ns = frame->start_ns + frame->duration_ns;
    for (const uh_block *block = uh_block_reaching(track, frame->start_ns);
         block < track->blocks + track->block_count && block->begin_ns <= end_ns; block++) {
        if (profiler->walked != block)
            profiler->walked =
                uh_scanner_walk(profiler->scanner, profiler->trace, block) ? block : NULL;
        const uh_zone *root = profiler->walked ? find_frame(&profiler->scanner->walk, frame) : NULL;
        if (root)
            add_subtree(profiler, costs, root);
    }
    return costs;
}
