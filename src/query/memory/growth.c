/* A warm-up grows only at first, a cache only until it is full, and churn goes up and down. What
 * leaks raises the floor, which the level never falls below again, part after part. */
#include "query/memory/growth.h"

#include <math.h>

enum {
    PARTS = 5,
    JUDGED_PARTS = 3,    /* the last ones, as a leak may begin only after a long start */
    SLOWDOWN = 4,        /* from the greatest rise to the last, beyond which it may be noise */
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

static double deepest_fall(const double *levels, size_t count)
{
    double highest = levels[0];
    double fall = 0;
    for (size_t i = 1; i < count; i++) {
        highest = fmax(highest, levels[i]);
        fall = fmax(fall, highest - levels[i]);
    }
    return fall;
}

double uh_steady_growth(const double *levels, size_t count)
{
    if (count < PARTS)
        return 0;
    /* A program may free all that it hoarded as it ends, so the last level lowers no floor. */
    size_t last = count - 1;
    size_t parts = last < PARTS ? last : PARTS;
    double floors[JUDGED_PARTS + 1] = {fmax(levels[last], levels[last - 1])}; /* latest first */
    double floor = levels[last - 1];
    double slowest = INFINITY;
    double greatest = 0;
    size_t at = last;
    for (size_t part = 1; part <= JUDGED_PARTS; part++) {
        size_t end = at;
        while (at > last * (parts - part) / parts)
            floor = fmin(floor, levels[--at]);
        floors[part] = floor;
        slowest = fmin(slowest, (floors[part - 1] - floor) / (double)(end - at));
        greatest = fmax(greatest, floors[part - 1] - floor);
    }

    /* A full cache still wavers, which can look like one more small rise. */
    double latest = floors[0] - floors[1];
    bool has_levelled =
        latest * SLOWDOWN < greatest && latest <= 2 * deepest_fall(levels + at, last - at);
    return slowest > 0 && !has_levelled && mostly_rises(levels + at, last - at)
               ? slowest * (double)count
               : 0;
}
