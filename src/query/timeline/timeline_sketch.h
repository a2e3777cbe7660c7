/* Sketching tracks over a window: from the file's sketches where they are fine enough, and from the
 * events elsewhere. The result is the same either way. */
#ifndef UH_QUERY_TIMELINE_TIMELINE_SKETCH_H
#define UH_QUERY_TIMELINE_TIMELINE_SKETCH_H

#include "format/sketch.h"
#include "reader/trace.h"

/* Draws the zones of a window, clipped to it, into `sketches`. `tracks` says which to take, and
 * both are by id. The sketches must be empty and all alike. Returns false, leaving them empty, if
 * they would hold more than about `most_spans` spans. */
bool uh_sketch_tracks(uh_trace *trace, uh_window window, const bool *tracks, size_t most_spans,
                      uh_sketch *sketches);

#endif
