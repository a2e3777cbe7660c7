/* The opening of a window on one track: the zones that run through its start.
 *
 * One thread at a time may use an opening. Zeroed, it is ready. */
#ifndef UH_READER_OPENING_H
#define UH_READER_OPENING_H

#include "reader/scan.h"

typedef struct uh_opening {
    int64_t from_ns;
    GArray *zones; /* uh_zone, uncut and outermost first */
    GArray *notes; /* uh_note: what those began with. The time of each is `from_ns`. */

    /* Its own. */
    GStringChunk *records;
    uh_scanner scanner;
} uh_opening;

/* Replaces what the opening holds. */
void uh_opening_find(uh_opening *opening, uh_trace *trace, const uh_track *track, int64_t from_ns);

/* For a clipped walk of a block that begins no later than the window. Marks the opening's zones as
 * resumed, and takes out those that only touch the window. */
void uh_opening_trim(const uh_opening *opening, uh_walk *walk);

void uh_opening_free(uh_opening *opening);

#endif
