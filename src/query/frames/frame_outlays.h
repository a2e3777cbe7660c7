/* What each frame of a series allocated. It reads only the blocks that note allocations, and holds
 * a page of frames at a time. On the report's thread. */
#ifndef UH_QUERY_FRAMES_FRAME_OUTLAYS_H
#define UH_QUERY_FRAMES_FRAME_OUTLAYS_H

#include "query/allocated/accounts.h"
#include "query/frames/series.h"

typedef struct uh_frame_outlays uh_frame_outlays;

/* Takes the question's tracks that are in the series' process. The question's report owns the
 * result, and the series must last as long. */
uh_frame_outlays *uh_frame_outlays_new(const uh_question *question, const uh_series *series,
                                       uh_heap_choice heaps);

/* Reads all the frames that are shown, and returns a row for each heap, which the report owns.
 * Keeps what it finds of the uh_frame in `wanted`, so that those can be had in any order. */
uh_rows uh_sum_frame_outlays(uh_frame_outlays *outlays, uh_rows wanted, uh_report *report);

extern const uh_field uh_heap_outlay_fields[];

/* Fills in the inclusive figures of a frame that is shown. Quickest in ascending order. */
void uh_frame_statement(uh_frame_outlays *outlays, size_t number, uh_statement *statement);

#endif
