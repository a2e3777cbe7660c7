/* Selection, which is all that a median needs of sorting. Any thread. */
#ifndef UH_FORMAT_SELECT_H
#define UH_FORMAT_SELECT_H

#include <stddef.h>
#include <stdint.h>

/* The value that sorting would put at index `rank`, in linear time. Reorders the values. */
int64_t uh_value_at_rank(int64_t *values, size_t count, size_t rank);

#endif
