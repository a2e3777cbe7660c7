/* Turns one domain's backtraces into origins. Finding the node of each call would miss the
 * processor's cache again and again, so that is done only for a backtrace whose hash is new. One
 * thread at a time. */
#ifndef UH_IMPORT_MEMTRACE_ORIGINS_H
#define UH_IMPORT_MEMTRACE_ORIGINS_H

#include "import/memtrace/backtraces.h"
#include "writer/bookkeeper.h"

/* With the first two set and the rest zeroed, it is ready. */
typedef struct uh_origins {
    uh_stacks *stacks;
    uint32_t track; /* or 0 */

    /* Its own. */
    uh_table ids;          /* by the hash of a backtrace and a heap */
    struct uh_call *calls; /* of the latest backtrace */
    size_t capacity;
    size_t known; /* how many of them have their nodes */
} uh_origins;

/* Gives the allocations among these deeds their origins, one for each backtrace in the list. */
void uh_find_origins(uh_origins *origins, const uh_backtrace_list *list, uh_heap_deed *deeds);

void uh_origins_free(uh_origins *origins);

#endif
