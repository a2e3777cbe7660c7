/* Order statistics of values in memory. Any thread. */
#ifndef UH_QUERY_RANK_H
#define UH_QUERY_RANK_H

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* The value that sorting would put at index `rank`, in linear time. Reorders the values. */
int64_t uh_value_at_rank(int64_t *values, size_t count, size_t rank);

/* The smallest value that at least `per_mille` thousandths of the values do not exceed, so 500
 * gives the lower middle. There must be a value. Reorders them. */
int64_t uh_percentile(int64_t *values, size_t count, unsigned per_mille);

/* Sort structs by the int64_t at `offset` in each, keeping the order of equal ones. */
void uh_sort_ascending(GArray *items, size_t offset);
void uh_sort_descending(GArray *items, size_t offset);

#endif
