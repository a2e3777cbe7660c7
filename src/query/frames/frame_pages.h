/* A series' frames in order of their starts, cut into pages that are loaded as they are needed.
 *
 * A page is the frames that start in a range of time. They may come from several sources, and a
 * source may serve several pages, since lanes and nested frames do not end in that order. */
#ifndef UH_QUERY_FRAMES_FRAME_PAGES_H
#define UH_QUERY_FRAMES_FRAME_PAGES_H

#include "query/frames/frame_finder.h"
#include "query/frames/series.h"

/* What a source holds of a series. */
typedef struct uh_frame_extent {
    size_t count;
    int64_t first_start_ns;
    int64_t last_start_ns;
    int64_t last_end_ns;
} uh_frame_extent;

/* That of some uh_bundle. */
uh_frame_extent uh_extent_of(const GArray *bundles);

/* Gives a series, whose name is set, its pages, its count and the frames to show. `extents` has an
 * entry for each of the finder's sources. The report owns the pages. */
void uh_make_pages(const uh_question *question, const uh_frame_finder *finder,
                   const uh_frame_extent *extents, uh_series *series);

#endif
