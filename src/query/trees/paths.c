#include "query/trees/paths.h"

enum {
    FIRST_SLOTS = 256,
    SPARSE_SLOTS = 1 << 16,
};

/* A collision costs a mispredicted branch, so a table is kept sparse while that takes little. */
static size_t room_in(size_t slots)
{
    return slots <= SPARSE_SLOTS ? slots / 16 : slots / 2;
}

/* The slot that holds this child, or the empty one where it belongs. Siblings fill runs of slots,
 * which a stride leaps out of; being odd, it reaches every slot. */
static uint32_t *slot_of(const uh_paths *paths, uint32_t parent, uint32_t timer)
{
    size_t stride = (size_t)(((uint64_t)timer << 32 | parent) * 0xc2b2ae3d27d4eb4fU >> 32) | 1;
    for (size_t at = uh_path_slot(paths, parent, timer);; at += stride) {
        uint32_t *slot = &paths->children[at & (paths->slots - 1)];
        const uh_path *path = &paths->all[*slot];
        if (*slot == 0 || (path->parent == parent && path->timer == timer))
            return slot;
    }
}

static void resize(uh_paths *paths, size_t slots)
{
    g_free(paths->children);
    paths->slots = slots;
    paths->children = g_new0(uint32_t, slots);
    paths->all = g_renew(uh_path, paths->all, room_in(slots));
    for (uint32_t i = 1; i < paths->count; i++)
        *slot_of(paths, paths->all[i].parent, paths->all[i].timer) = i;
}

uh_paths uh_paths_new(const uh_timers *timers)
{
    uh_paths paths = {.timers = timers, .all = g_new0(uh_path, 1), .count = 1};
    resize(&paths, FIRST_SLOTS);
    return paths;
}

void uh_paths_free(uh_paths *paths)
{
    g_free(paths->all);
    g_free(paths->children);
}

uint32_t uh_path_search(uh_paths *paths, uint32_t parent, uint32_t site)
{
    uh_path path = {parent, paths->timers->of_site[site], site};
    uint32_t *slot = slot_of(paths, parent, path.timer);
    if (*slot) {
        paths->all[*slot].site = MIN(paths->all[*slot].site, site);
        return *slot;
    }
    uint32_t child = *slot = (uint32_t)paths->count++;
    paths->all[child] = path;
    if (paths->count == room_in(paths->slots))
        resize(paths, 2 * paths->slots);
    return child;
}

size_t uh_path_length(const uh_paths *paths, uint32_t path)
{
    size_t length = 0;
    for (; path != 0; path = paths->all[path].parent)
        length++;
    return length;
}

void uh_path_names(const uh_paths *paths, uint32_t path, const char **names)
{
    size_t length = uh_path_length(paths, path);
    names[length] = nullptr;
    for (; path != 0; path = paths->all[path].parent)
        names[--length] = paths->timers->sites[paths->all[path].timer]->name;
}
