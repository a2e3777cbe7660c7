/* Call paths, as the nodes of a tree that grows as they are met. One thread at a time. */
#ifndef UH_QUERY_PATHS_H
#define UH_QUERY_PATHS_H

#include "query/timers.h"

/* Path 0 is the empty one, and the parent of all roots. */
typedef struct uh_path {
    uint32_t parent; /* a lower number */
    uint32_t timer;
    uint32_t site; /* the first that was seen */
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

/* The path that goes on from `parent` to the timer of a site. If it is new, `all` may move. */
uint32_t uh_path_to(uh_paths *paths, uint32_t parent, uint32_t site);

/* How many names a path has. */
size_t uh_path_length(const uh_paths *paths, uint32_t path);

/* Writes those names, outermost first, and then NULL. */
void uh_path_names(const uh_paths *paths, uint32_t path, const char **names);

#endif
