/* Order statistics of values in memory. Any thread. */
#ifndef UH_QUERY_RANK_H
#define UH_QUERY_RANK_H

#include <stddef.h>
#include <stdint.h>

/* The value that sorting would put at index `rank`, in linear time. Reorders the values. */
int64_t uh_value_at_rank(int64_t *values, size_t count, size_t rank);

/* The smallest value that at least `per_mille` thousandths of the values do not exceed, so 500
 * gives the lower middle. There must be a value. Reorders them. */
int64_t uh_percentile(int64_t *values, size_t count, unsigned per_mille);

#endif
