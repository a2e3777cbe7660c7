#include "query/paths.h"

enum {
    FIRST_SLOTS = 256
};

/* The slot that holds this child, or the empty one where it belongs. */
static uint32_t *slot_of(const uh_paths *paths, uint32_t parent, uint32_t timer)
{
    size_t hash = (size_t)((((uint64_t)parent << 32 | timer) * 0x9e3779b97f4a7c15U) >> 32);
    for (;; hash++) {
        uint32_t *slot = &paths->children[hash & (paths->slots - 1)];
        const uh_path *path = &paths->all[*slot];
        if (*slot == 0 || (path->parent == parent && path->timer == timer))
            return slot;
    }
}

/* There is room for a path for every other slot. */
static void resize(uh_paths *paths, size_t slots)
{
    g_free(paths->children);
    paths->slots = slots;
    paths->children = g_new0(uint32_t, slots);
    paths->all = g_renew(uh_path, paths->all, slots / 2);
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

uint32_t uh_path_to(uh_paths *paths, uint32_t parent, uint32_t site)
{
    uh_path path = {parent, paths->timers->of_site[site], site};
    uint32_t *slot = slot_of(paths, parent, path.timer);
    if (*slot)
        return *slot;
    uint32_t child = *slot = (uint32_t)paths->count++;
    paths->all[child] = path;
    if (paths->count == paths->slots / 2)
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
    names[length] = NULL;
    for (; path != 0; path = paths->all[path].parent)
        names[--length] = paths->timers->sites[paths->all[path].timer]->name;
}
