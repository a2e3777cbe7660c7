/* The latest finished root zones of a thread, each followed by its children. The oldest make room
 * for new ones. One thread at a time. Zeroed, it is empty. */
#ifndef UH_DRAIN_MONITOR_SHELF_H
#define UH_DRAIN_MONITOR_SHELF_H

#include "format/record.h"
#include "unhitch/figures.h"

typedef struct uh_kept_zone {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t site;
    uint32_t depth;
} uh_kept_zone;

/* What a zone has allocated. It is kept apart, as most programs report nothing of the kind. */
typedef struct uh_kept_uses {
    struct uh_allocated_note of[UH_ZONE_HEAPS]; /* the heap is 0 if unused, and -1 for several */
} uh_kept_uses;

typedef struct uh_shelf {
    uh_kept_zone *zones; /* circular */
    uh_kept_uses *uses;  /* likewise, or NULL */
    size_t capacity;
    size_t first;
    size_t count;
    int64_t lost; /* zones that found no room, or were pushed out */
} uh_shelf;

/* Adds whole trees, keeping at most `limit` zones. The roots are at the first zone's depth.
 * `uses` may be NULL. */
void uh_shelf_add(uh_shelf *shelf, const uh_kept_zone *zones, const uh_kept_uses *uses,
                  size_t count, size_t limit);

/* An index counts from 0 for the oldest. */
static inline size_t uh_shelf_place(const uh_shelf *shelf, size_t index)
{
    size_t place = shelf->first + index;
    return place < shelf->capacity ? place : place - shelf->capacity;
}

static inline const uh_kept_zone *uh_shelf_at(const uh_shelf *shelf, size_t index)
{
    return &shelf->zones[uh_shelf_place(shelf, index)];
}

/* NULL if it has allocated nothing. */
static inline const uh_kept_uses *uh_shelf_uses_at(const uh_shelf *shelf, size_t index)
{
    return shelf->uses ? &shelf->uses[uh_shelf_place(shelf, index)] : NULL;
}

/* The index of the first root at or after an index, or the count. */
size_t uh_shelf_next_root(const uh_shelf *shelf, size_t index);

void uh_shelf_forget(uh_shelf *shelf, size_t oldest);
void uh_shelf_free(uh_shelf *shelf);

#endif
