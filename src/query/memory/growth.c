/* A warm-up grows only at first, a cache only until it is full, and churn goes up and down. What
 * leaks raises the floor, which the level never falls below again, in each part of the window. */
#include "query/memory/growth.h"

#include <math.h>

enum {
    PARTS = 5,
    RISES_TO_A_FALL = 3, /* among all pairs of levels; by chance there is one */
};

static bool mostly_rises(const double *levels, size_t count)
{
    size_t rises = 0;
    size_t falls = 0;
    for (size_t later = 1; later < count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            rises += levels[later] > levels[earlier];
            falls += levels[later] < levels[earlier];
        }
    }
    return rises >= RISES_TO_A_FALL * falls;
}

double uh_steady_growth(const double *levels, size_t count)
{
    /* A program may free all that it hoarded as it ends, so the last level lowers no floor. */
    if (count <= PARTS + 1 || !mostly_rises(levels, count - 1))
        return 0;
    size_t last = count - 1;
    double above = fmax(levels[last], levels[last - 1]);
    double floor = levels[last - 1];
    double slowest = INFINITY;
    size_t at = last;
    for (size_t part = PARTS - 1; part > 0; part--) {
        size_t end = at;
        while (at > last * part / PARTS)
            floor = fmin(floor, levels[--at]);
        slowest = fmin(slowest, (above - floor) / (double)(end - at));
        above = floor;
    }
    return slowest * (double)count;
}
