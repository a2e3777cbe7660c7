/* Which frame a moment belongs to, for queries about other things than frames. */
#ifndef UH_QUERY_SEARCH_LOCATOR_H
#define UH_QUERY_SEARCH_LOCATOR_H

#include "query/frames/series.h"

/* The series that `frames` would report on if no thread were named, since work on any thread
 * belongs to it by time. With no frames marked it is empty, unless it is `required`. The report
 * owns it. */
const uh_series *uh_series_for(const uh_question *question, bool required, GError **error);

/* One thread's way to frames by time. With `reader.series` set and the rest zeroed, it is ready. */
typedef struct uh_locator {
    uh_frame_reader reader;
    size_t begun;    /* frames that have begun by any time in `known` */
    int64_t held_ns; /* the last of them holds the times before this */
    uh_window known;
} uh_locator;

void uh_locator_move(uh_locator *locator, int64_t time_ns);

/* The number of the last frame to begin by this time, or UH_ABSENT if that has ended by then.
 * Quickest for times near the last one. */
static inline int64_t uh_frame_holding(uh_locator *locator, int64_t time_ns)
{
    if (time_ns < locator->known.from_ns || time_ns >= locator->known.to_ns)
        uh_locator_move(locator, time_ns);
    return time_ns < locator->held_ns ? (int64_t)locator->begun - 1 : UH_ABSENT;
}

#endif
