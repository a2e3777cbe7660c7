/* Call paths, as the nodes of a tree that grows as they are met. One thread at a time. */
#ifndef UH_QUERY_TREES_PATHS_H
#define UH_QUERY_TREES_PATHS_H

#include "query/timers.h"

/* Path 0 is the empty one, and the parent of all roots. */
typedef struct uh_path {
    uint32_t parent; /* a lower number */
    uint32_t timer;
    uint32_t site; /* the lowest that was seen, which does not depend on the order of seeing */
} uh_path;

typedef struct uh_paths {
    const uh_timers *timers;
    uh_path *all;
    size_t count;

    /* Its own. */
    uint32_t *children; /* a hash table, by parent and timer; 0 is an empty slot */
    size_t slots;
} uh_paths;

/* The timers must outlive it. The caller frees it. */
uh_paths uh_paths_new(const uh_timers *timers);
void uh_paths_free(uh_paths *paths);

/* The slot where the search for a child starts. Siblings tend to have timers with close numbers, so
 * this keeps them in the same cache lines, and clear of one another. */
static inline size_t uh_path_slot(const uh_paths *paths, uint32_t parent, uint32_t timer)
{
    return (size_t)((parent * 0x9e3779b97f4a7c15U >> 32) + timer) & (paths->slots - 1);
}

/* What uh_path_to does when its first guess is wrong. */
uint32_t uh_path_search(uh_paths *paths, uint32_t parent, uint32_t site);

/* The path that goes on from `parent` to the timer of a site. If it is new, `all` may move. */
static inline uint32_t uh_path_to(uh_paths *paths, uint32_t parent, uint32_t site)
{
    uint32_t timer = paths->timers->of_site[site];
    uint32_t guess = paths->children[uh_path_slot(paths, parent, timer)];
    const uh_path *path = &paths->all[guess];
    if (UH_LIKELY(guess != 0 && path->parent == parent && path->timer == timer &&
                  path->site <= site))
        return guess;
    return uh_path_search(paths, parent, site);
}

/* The same, and far quicker down a deep stack, whose paths were mostly made one after another. */
static inline uint32_t uh_deep_path_to(uh_paths *paths, uint32_t parent, uint32_t site)
{
    const uh_path *next = &paths->all[parent + 1];
    if (parent + 1 < paths->count && next->parent == parent && next->site == site)
        return parent + 1;
    return uh_path_to(paths, parent, site);
}

/* Whichever of those suits a zone at this depth. Few stacks pass 64, unless by recursion. */
static inline uint32_t uh_path_at_depth(uh_paths *paths, size_t depth, uint32_t parent,
                                        uint32_t site)
{
    return UH_LIKELY(depth < 64) ? uh_path_to(paths, parent, site)
                                 : uh_deep_path_to(paths, parent, site);
}

static inline bool uh_is_switch(const uh_paths *paths, uint32_t path)
{
    return paths->timers->sites[paths->all[path].timer]->kind == UH_SITE_SWITCH;
}

/* How many names a path has. */
size_t uh_path_length(const uh_paths *paths, uint32_t path);

/* Writes those names, outermost first, and then NULL. */
void uh_path_names(const uh_paths *paths, uint32_t path, const char **names);

#endif
