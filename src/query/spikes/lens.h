/* A close look at small parts of a trace: the zones of one frame or window, with their call paths.
 *
 * A lens keeps the last few blocks that it walked. One thread at a time may use it. */
#ifndef UH_QUERY_SPIKES_LENS_H
#define UH_QUERY_SPIKES_LENS_H

#include "query/frames/series.h"
#include "query/trees/paths.h"
#include "reader/scan.h"

typedef struct uh_lens uh_lens;

/* The trace and the timers must outlive it. */
uh_lens *uh_lens_new(uh_trace *trace, const uh_timers *timers);
void uh_lens_free(uh_lens *lens);

const uh_trace *uh_lens_trace(const uh_lens *lens);

/* All the paths that it has met. */
const uh_paths *uh_lens_paths(const uh_lens *lens);

/* A block's zones and notes, until the lens is next used. NULL if the block is damaged. */
const uh_walk *uh_lens_walk(uh_lens *lens, const uh_block *block);

typedef struct uh_glimpse {
    const uh_zone *zone;
    uint32_t path;
} uh_glimpse;

/* What one block holds of the part that is looked at. */
typedef struct uh_excerpt {
    uh_window window; /* the times that are in both */
    bool is_first;
    const uh_glimpse *zones; /* in order of beginning, and not clipped */
    size_t count;
} uh_excerpt;

/* Called for each block in turn. It may not use the lens, but for its paths. */
typedef void uh_excerpt_visit(void *context, const uh_excerpt *excerpt);

/* Paths start at the frame. */
void uh_look_at_frame(uh_lens *lens, const uh_frame *frame, uh_excerpt_visit *visit, void *context);

/* Paths start at the track's roots. */
void uh_look_at_window(uh_lens *lens, uint32_t track, uh_window window, uh_excerpt_visit *visit,
                       void *context);

static inline uh_window uh_span_of(const uh_frame *frame)
{
    return (uh_window){frame->start_ns, frame->start_ns + frame->duration_ns};
}

static inline int64_t uh_length_of(uh_window window)
{
    return window.to_ns - window.from_ns;
}

/* How much of a zone's time is in a window. */
static inline int64_t uh_time_within(const uh_zone *zone, uh_window window)
{
    return uh_max(uh_min(zone->end_ns, window.to_ns) - uh_max(zone->start_ns, window.from_ns), 0);
}

#endif
