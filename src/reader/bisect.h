/* Binary search in an array of structs that is sorted by a 64-bit member. */
#ifndef UH_READER_BISECT_H
#define UH_READER_BISECT_H

#include <stddef.h>
#include <stdint.h>

/* How many items have less than `key` in `member`, which is also the index of the first that does
 * not. An unsigned member must be within the range of int64_t. */
#define UH_COUNT_BELOW(items, count, member, key)                                                  \
    _Generic((items)->member, int64_t: uh_count_below, uint64_t: uh_count_below)(                  \
        items, count, sizeof *(items), offsetof(typeof(*(items)), member), key)

static inline size_t uh_count_below(const void *items, size_t count, size_t item_size,
                                    size_t member_offset, int64_t key)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const void *member = (const char *)items + middle * item_size + member_offset;
        if (*(const int64_t *)member < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
