/* The paths of a call table in the order of reading: each is followed by those that go on from it,
 * heaviest first. Any thread. */
#ifndef UH_QUERY_TREES_OUTLINE_H
#define UH_QUERY_TREES_OUTLINE_H

#include "query/trees/call_table.h"

typedef struct uh_outline {
    uint32_t *paths; /* all but the empty one */
    size_t count;
    int64_t *weights; /* by path: the greatest figure, inclusive or exclusive, in or under it */
} uh_outline;

/* The caller frees it. */
uh_outline uh_outline_new(const uh_call_table *table);
void uh_outline_free(uh_outline *outline);

/* The same by any weights, which it takes over. No path may be heavier than its parent. */
uh_outline uh_outline_by(const uh_paths *paths, int64_t *weights);

/* All of the outline's paths, with the `top` heaviest moved to the front, where they are an outline
 * themselves: none lacks its parent. The caller frees the result. */
uint32_t *uh_outline_top(const uh_outline *outline, size_t top);

#endif
