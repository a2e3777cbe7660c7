#include "format/select.h"

/* Moves the values below `bound` to the front and counts them, with no branch to mispredict. */
static size_t partition(int64_t *values, size_t count, int64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

int64_t uh_value_at_rank(int64_t *values, size_t count, size_t rank)
{
    uint64_t random = count;
    while (count > 1) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        int64_t pivot = values[(random >> 24) % count];
        size_t below = partition(values, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }
        /* Setting aside all that equal the pivot keeps repeated values from costing more. */
        size_t settled = count;
        if (pivot < INT64_MAX)
            settled = below + partition(values + below, count - below, pivot + 1);
        if (rank < settled)
            return pivot;
        values += settled;
        count -= settled;
        rank -= settled;
    }
    return values[0];
}
