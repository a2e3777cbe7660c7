/* A process's heaps: puts what its threads did to them in order of time, for the bookkeeper. As
 * with the backlog, what came before a full sweep began is all there after it. The drain's thread
 * only. */
#ifndef UH_DRAIN_HEAPS_H
#define UH_DRAIN_HEAPS_H

#include "drain/sites.h"
#include "writer/bookkeeper.h"

enum {
    UH_HEAP_LIMIT = 1024 /* names in a process; further ones are all one more */
};

typedef struct uh_heap {
    uint32_t id; /* in the trace */
    uint32_t counter_site;
    uint32_t site; /* the process's, that named it first */
    uh_heap_sampling sampling;
} uh_heap;

/* With the first five fields set and the rest zeroed, it is ready. */
typedef struct uh_heaps {
    uh_sites *sites;
    uint32_t process;
    int64_t pid;
    uint32_t unit_ns;
    bool blind; /* allocations may be live that were not seen */

    uh_heap *heaps;
    size_t count;
    size_t capacity;
    uh_table by_site; /* one more than an index in `heaps` */
    uh_table by_name; /* likewise, by its hash */

    /* The rest only if the receiver writes a trace. */
    uh_bookkeeper *keeper;
    uh_table locations; /* by place */
    uh_table stacks;    /* nodes, by the hash of their places */
    uh_table origins;   /* by a hash of their parts */
    uh_heap_deed *deeds;
    bool shuffled; /* they are not in order of time */
    size_t deed_count;
    size_t deed_capacity;
    uh_heap_deed *spare; /* for merging */
    size_t spare_capacity;
} uh_heaps;

/* The heap that a site names, until the next call here. NULL if no thread can have used the site.
 */
uh_heap *uh_heaps_find(uh_heaps *heaps, uint32_t site);

/* Says what each of a heap's samples stands for. */
void uh_heaps_set_sampling(uh_heaps *heaps, uh_heap *heap, double sample_bytes);

/* The node for the stack with this hash, or 0 if its places, innermost first, are neither given nor
 * known. Only if there is a bookkeeper, as for the next. */
uint32_t uh_heaps_stack(uh_heaps *heaps, uint64_t key, const uint64_t *places, size_t count);

/* The id of an origin, which `origins` then has under the key. */
uint32_t uh_heaps_origin(uh_heaps *heaps, uint64_t key, struct uh_origin_record origin);

bool uh_heaps_make_room(uh_heaps *heaps);

/* A new deed, for the caller to fill in but for its time; or NULL if memory runs out. Each thread's
 * come in order of time. */
static inline uh_heap_deed *uh_heaps_add(uh_heaps *heaps, int64_t time)
{
    if (!UH_LIKELY(heaps->deed_count < heaps->deed_capacity) && !uh_heaps_make_room(heaps))
        return NULL;
    uh_heap_deed *deed = &heaps->deeds[heaps->deed_count++];
    if (deed > heaps->deeds && deed[-1].time > time)
        heaps->shuffled = true;
    deed->time = time;
    return deed;
}

/* Says that all deeds before a time have been added. */
void uh_heaps_settle(uh_heaps *heaps, int64_t before);

void uh_heaps_flush(uh_heaps *heaps);

/* Settles the rest, ends the track and frees the memory. */
void uh_heaps_close(uh_heaps *heaps);

#endif
