/* Sums and order statistics of values in memory. Any thread. */
#ifndef UH_QUERY_RANK_H
#define UH_QUERY_RANK_H

#include "format/select.h"

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* The sum of two figures that are not negative, which stops at INT64_MAX. */
static inline int64_t uh_add_capped(int64_t a, int64_t b)
{
    uint64_t sum = (uint64_t)a + (uint64_t)b;
    return (int64_t)MIN(sum, INT64_MAX);
}

/* The smallest value that at least `per_mille` thousandths of the values do not exceed, so 500
 * gives the lower middle. There must be a value. Reorders them. */
int64_t uh_percentile(int64_t *values, size_t count, unsigned per_mille);

/* The rank of that value among `count`. */
uint64_t uh_percentile_rank(uint64_t count, unsigned per_mille);

/* Sort structs by the int64_t at `offset` in each, keeping the order of equal ones. */
void uh_sort_ascending(GArray *items, size_t offset);
void uh_sort_descending(GArray *items, size_t offset);

/* The first few, in some order, of any number of items. One thread at a time. */
typedef struct uh_shortlist {
    GArray *items;
    size_t wanted;
    GCompareFunc compare;
    bool is_full; /* the first `wanted` items are in order, so the last of them is one to beat */
} uh_shortlist;

uh_shortlist uh_shortlist_new(size_t item_size, size_t wanted, GCompareFunc compare);

/* Copies the item and returns true, if it may be among the first. Of equal items, the earlier comes
 * first. */
bool uh_shortlist_offer(uh_shortlist *list, const void *item);

/* An item that any other must come before to be taken, or NULL if there is none yet. */
const void *uh_shortlist_last(const uh_shortlist *list);

/* Drops all but the first `most`, and wants no more than that from now on. */
void uh_shortlist_cut(uh_shortlist *list, size_t most);

/* Ends the list, and gives the caller its items in order. */
GArray *uh_shortlist_finish(uh_shortlist *list);

#endif
