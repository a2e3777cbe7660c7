/* A timeline: rows of spans by track and depth, as many as a width in pixels can show. The queries
 * `timeline` and `sheet` are two spellings of it. */
#ifndef UH_QUERY_TIMELINE_TIMELINE_ROWS_H
#define UH_QUERY_TIMELINE_TIMELINE_ROWS_H

#include "query/query.h"
#include "query/timeline/timeline_sketch.h"

typedef struct uh_timeline_row {
    const char *track;
    const char *track_id;
    int64_t number; /* the track's id in the file, as names and the OS's ids may repeat */
    int64_t lane;
    int64_t depth;
    const uh_sketch_span *spans; /* at least one */
    size_t span_count;
} uh_timeline_row;

typedef struct uh_timeline {
    uh_window window;
    int64_t cell_ns;
    int64_t depths;
    uh_rows rows; /* uh_timeline_row */
    uh_rows gaps;
} uh_timeline;

extern const uh_parameter *const uh_timeline_parameters[];
extern const uh_field uh_timeline_gap_fields[];

/* Fills in a timeline, all of whose parts the report owns, or fails with an error. With
 * `hurry`, cells are twice as wide where that saves reading many events. */
bool uh_timeline_draw(const uh_question *question, bool hurry, uh_timeline *result, GError **error);

/* What a span's `kind` is for a zone of this site. */
const char *uh_span_kind(const uh_source_site *site);

#endif
