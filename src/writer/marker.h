/* A marker writes the marks of one track's counters and messages, at levels of detail, as its
 * blocks go by. It belongs to the track's summariser. Errors go to the writer. */
#ifndef UH_WRITER_MARKER_H
#define UH_WRITER_MARKER_H

#include "format/marks.h"
#include "writer/coverage.h"

/* A summary in the making. */
typedef struct uh_mark_level {
    uh_coverage coverage;
    uint32_t notes;   /* their kinds, as a set of uh_note_bit */
    unsigned scale;   /* of the coarsest of its parts */
    unsigned parts;   /* summaries of the level below */
    uh_buffer stored; /* a span for each of those */
} uh_mark_level;

/* With the first two set and the rest zeroed, it is ready. */
typedef struct uh_marker {
    uh_writer *writer;
    uint32_t unit_ns;

    int64_t sampled_ns; /* the time of the latest sample of any counter */
    uint32_t samples;   /* at just that time */

    uh_marks marks; /* of the finest level */
    uh_mark_level finest;
    uh_mark_level *levels;
    size_t level_count;
} uh_marker;

/* Takes a note of any kind. */
void uh_marker_note(uh_marker *marker, int64_t time_ns, const uh_record *note);

/* Tells it of a block that the writer has just been given. It writes the summaries that are due. */
void uh_marker_add_block(uh_marker *marker, const uh_block *block);

void uh_marker_free(uh_marker *marker);

#endif
