/* One domain's backtraces. Each keeps some of the one before, and spells the rest as slots of a
 * cache, which also predicts the slot that comes next. One thread at a time. */
#ifndef UH_IMPORT_MEMTRACE_BACKTRACES_H
#define UH_IMPORT_MEMTRACE_BACKTRACES_H

#include "import/memtrace/locations.h"
#include "import/memtrace/packets.h"

typedef struct uh_backtrace {
    uint64_t hash; /* of its locations and its heap; not 0 */
    uint32_t kept; /* locations of the one before, outermost first */
    uint32_t depth;
} uh_backtrace;

/* Backtraces that follow each other. Zeroed, it is empty. The owner frees the two arrays. */
typedef struct uh_backtrace_list {
    uh_backtrace *backtraces;
    size_t count;
    size_t capacity;

    uint32_t *locations; /* of each in turn, past those that it keeps */
    size_t location_count;
    size_t location_capacity;
} uh_backtrace_list;

typedef struct uh_backtraces uh_backtraces;

/* The locations must outlive it. */
uh_backtraces *uh_backtraces_new(uh_locations *locations);
void uh_backtraces_free(uh_backtraces *backtraces);

/* Whether the cache is as the writer's was, as far as the probe shows. */
bool uh_backtraces_agree(const uh_backtraces *backtraces, struct uh_cache_probe probe);

/* Adds to the list a backtrace that keeps so many locations, and takes so many items for the rest.
 * Only the outermost UH_MAX_DEPTH locations count. */
void uh_take_backtrace(uh_backtraces *backtraces, uint64_t keep, size_t items, uint32_t heap,
                       uh_fields *fields, uh_backtrace_list *list);

#endif
