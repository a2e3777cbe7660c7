/* Whether live bytes keep growing, told from their level at the end of each slice of a window. */
#ifndef UH_QUERY_MEMORY_GROWTH_H
#define UH_QUERY_MEMORY_GROWTH_H

#include <stddef.h>

enum {
    UH_SLICES = 32
};

/* What the levels would have gained over the whole window at their slowest pace, or 0 if they do
 * not keep growing. `count` is at most UH_SLICES. Any thread. */
double uh_steady_growth(const double *levels, size_t count);

#endif
