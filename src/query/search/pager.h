/* Any number of zones or notes in a chosen order, in bounded memory.
 *
 * A survey counts the hits and learns each block's first and last. They are then fetched a page at
 * a time, by reading again only the blocks that can have some on that page. In order of time that
 * is each block about once; in another order it may be all of them for every page.
 *
 * One thread uses a pager, which calls `collect` from several. */
#ifndef UH_QUERY_SEARCH_PAGER_H
#define UH_QUERY_SEARCH_PAGER_H

#include "query/search/subset.h"

/* Hits ascend by these members in turn. */
typedef struct uh_position {
    int64_t first;
    int64_t second;
    uint32_t block; /* its index in the selection */
    uint32_t index; /* of the zone or note in the block's walk */
} uh_position;

typedef struct uh_hit {
    uh_position position;
    uh_zone zone;    /* the zone itself, or the one around a note */
    uh_span records; /* the zone's metadata, or the note itself */
} uh_hit;

typedef struct uh_pager uh_pager;

/* Where one block's hits go. */
typedef struct uh_sieve {
    unsigned worker;
    uint32_t block;

    /* The pager's own. */
    uh_pager *pager;
    uh_position after; /* the page wants what lies between these two */
    uh_position before;
    uh_position least; /* of the hits past `after` */
    uh_position greatest;
    size_t count;
} uh_sieve;

/* Shows uh_sieve_wants each hit in a block, and adds those that it wants. */
typedef void uh_collect(void *context, uh_sieve *sieve, const uh_walk *walk);

/* The selection must outlive the pager. `top` is how many hits will be asked for, or -1. */
uh_pager *uh_pager_new(const uh_selection *selection, int64_t top, uh_collect *collect,
                       void *context);
void uh_pager_free(uh_pager *pager);

/* Collects from a share of the blocks, wanting nothing, and returns how many hits have been seen.
 * It may be repeated, and must have covered all blocks before a hit is asked for. */
size_t uh_pager_survey(uh_pager *pager, double share);

/* Lasts until the next call. Quickest in ascending order. If the file can no longer be read, the
 * hit is zeroed. */
const uh_hit *uh_pager_at(uh_pager *pager, size_t index);

/* How many hits lie one after another in memory, from the one just asked for. At least 1. */
size_t uh_pager_at_hand(const uh_pager *pager, size_t index);

/* Copies the hit and its records. */
void uh_sieve_add(uh_sieve *sieve, uh_hit hit);

static inline bool uh_precedes(const uh_position *a, const uh_position *b)
{
    if (a->first != b->first)
        return a->first < b->first;
    if (a->second != b->second)
        return a->second < b->second;
    return a->block != b->block ? a->block < b->block : a->index < b->index;
}

static inline bool uh_sieve_wants(uh_sieve *sieve, const uh_position *position)
{
    if (!uh_precedes(&sieve->after, position))
        return false;
    sieve->count++;
    if (uh_precedes(position, &sieve->least))
        sieve->least = *position;
    if (uh_precedes(&sieve->greatest, position))
        sieve->greatest = *position;
    return uh_precedes(position, &sieve->before);
}

/* Adds a note of a walk, in order of time, if the sieve wants it. */
void uh_sieve_add_note(uh_sieve *sieve, const uh_walk *walk, size_t index);

/* Whether a note that was added so has a zone around it. */
static inline bool uh_note_is_in_zone(const uh_hit *hit)
{
    return hit->zone.site != UH_NO_ZONE;
}

#endif
