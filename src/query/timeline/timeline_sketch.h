/* Sketching tracks over a window: from the file's sketches where they are fine enough, and from the
 * events elsewhere. The result is the same either way. */
#ifndef UH_QUERY_TIMELINE_TIMELINE_SKETCH_H
#define UH_QUERY_TIMELINE_TIMELINE_SKETCH_H

#include "format/sketch.h"
#include "reader/trace.h"

/* Further flags of a span, in a search. */
enum {
    UH_SPAN_MATCHES = 1 << 8,   /* one of its zones does */
    UH_SPAN_MAY_MATCH = 1 << 9, /* it would take too long to tell */
};

typedef struct uh_timeline_scope {
    uh_window window;
    const bool *tracks;  /* by id */
    const bool *matches; /* by site; NULL if there is no search */
    size_t most_spans;
} uh_timeline_scope;

/* How many zones it would read from events, for want of sketches, to draw one like `blank`. */
uint64_t uh_zones_to_read(uh_trace *trace, const uh_timeline_scope *scope, const uh_sketch *blank);

/* Draws the zones of the window, clipped to it, into `sketches`, which are by track, and must be
 * empty and all alike. Returns false, leaving them empty, if they would hold more than about the
 * most spans. */
bool uh_sketch_tracks(uh_trace *trace, const uh_timeline_scope *scope, uh_sketch *sketches);

#endif
