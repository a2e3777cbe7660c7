/* The last stage of an import, which nests zones by time and writes them track by track. */
#ifndef UH_IMPORT_LAYOUT_H
#define UH_IMPORT_LAYOUT_H

#include "import/catalog.h"
#include "import/sorter.h"

/* The times that an input holds, on its own clock. */
typedef struct uh_extent {
    int64_t first_ns; /* the trace's time 0 */
    int64_t last_ns;
    bool finer_than_us; /* some time is not a whole number of microseconds */
} uh_extent;

#define UH_NO_EXTENT ((uh_extent){INT64_MAX, INT64_MIN, false})

static inline uh_extent uh_extent_of(int64_t first_ns, int64_t last_ns)
{
    return (uh_extent){first_ns, last_ns, first_ns % 1000 != 0 || last_ns % 1000 != 0};
}

static inline void uh_extent_include(uh_extent *extent, uh_extent other)
{
    extent->first_ns = uh_min(extent->first_ns, other.first_ns);
    extent->last_ns = uh_max(extent->last_ns, other.last_ns);
    extent->finer_than_us |= other.finer_than_us;
}

/* Drains a sorter of zones and moments into the writer. Zones that overlap without nesting go to
 * lanes that are added to the catalog. No other thread may be using any of the three. */
bool uh_lay_out(uh_sorter *items, uh_extent extent, uh_catalog *catalog, uh_writer *writer,
                const uh_stage *stage, GError **error);

#endif
