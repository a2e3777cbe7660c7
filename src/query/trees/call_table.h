/* Call paths with their calls, time and allocations, and the views in which one such table is added
 * to another. One thread at a time may use a table. */
#ifndef UH_QUERY_TREES_CALL_TABLE_H
#define UH_QUERY_TREES_CALL_TABLE_H

#include "query/allocated/accounts.h"
#include "query/trees/paths.h"

enum {
    UH_MAX_CALL_PATHS = 2000000
};

/* Times stop at INT64_MAX, as an imported trace can have zones that last for decades. */
typedef struct uh_calls {
    int64_t count;
    int64_t inclusive_ns;
    int64_t exclusive_ns;
} uh_calls;

typedef enum uh_call_weight {
    UH_BY_TIME,
    UH_BY_BYTES,
    UH_BY_ALLOCATIONS,
} uh_call_weight;

typedef struct uh_call_table {
    uh_paths paths;
    uh_calls *calls;       /* by path */
    size_t capacity;       /* of `calls` */
    uh_accounts accounts;  /* by path */
    uh_call_weight weight; /* what its outline goes by */
} uh_call_table;

typedef enum uh_call_direction {
    UH_CALLS_FROM_ROOTS, /* a path is the literal stack */
    UH_CALLS_FROM_TIMER, /* it starts at an outermost instance of the timer, and runs inward */
    UH_CALLS_TO_TIMER,   /* it starts at any instance of the timer, and runs outward */
} uh_call_direction;

/* Zeroed, it is the whole tree, by time and without allocations. */
typedef struct uh_call_view {
    uh_call_direction direction;
    const char *timer; /* the trace's own text for its name */
    size_t levels;     /* longer paths are left out; 0 for no limit */
    uh_heap_choice heaps;
    uh_call_weight weight;
} uh_call_view;

/* The timers must outlive it. The caller frees it. */
uh_call_table uh_call_table_new(const uh_timers *timers);
void uh_call_table_free(uh_call_table *table);

/* Returns `calls`, having made room in it for the paths that are new. */
uh_calls *uh_call_table_calls(uh_call_table *table);

static inline bool uh_call_table_is_overfull(const uh_call_table *table)
{
    return table->paths.count - 1 > UH_MAX_CALL_PATHS;
}

static inline void uh_add_calls(uh_calls *sum, uh_calls calls)
{
    sum->count += calls.count;
    sum->inclusive_ns = uh_add_capped(sum->inclusive_ns, calls.inclusive_ns);
    sum->exclusive_ns = uh_add_capped(sum->exclusive_ns, calls.exclusive_ns);
}

/* Adds a table of literal stacks to `sum`, as the view sees it. The profiler's own zones, and paths
 * that lead to no call or allocation, are left out. Returns false, with only a part added, if `sum`
 * gets overfull or the callers would take too long to follow. */
bool uh_call_table_add(uh_call_table *sum, const uh_call_table *stacks, uh_call_view view);

#endif
