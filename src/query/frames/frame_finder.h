/* Finding the frames that a request means, a piece of the trace at a time: in its lists of frames
 * where those will do, and otherwise in its events. */
#ifndef UH_QUERY_FRAMES_FRAME_FINDER_H
#define UH_QUERY_FRAMES_FRAME_FINDER_H

#include "format/bundle.h"
#include "query/query.h"
#include "reader/scan.h"

#include <stdatomic.h>

/* Where some frames are. Each frame is in one source. */
typedef struct uh_frame_source {
    uh_run run;              /* with its list of frames, if it has one */
    const uh_block *bundles; /* or NULL */
    bool takes_ended;        /* the frames that end in the run */
    bool takes_open;         /* those that the end of the track leaves open */
    GBytes *kept;            /* a list of its frames, or NULL */
} uh_frame_source;

typedef struct uh_frame_finder {
    uh_trace *trace;
    const char *name;    /* that was asked for, or NULL */
    bool *wanted;        /* by site */
    int64_t depth;       /* -1 for any */
    bool outermost_only; /* a frame inside another is no frame */
    bool is_glance;      /* few of the frames will be asked for one by one */
    GArray *sources;     /* uh_frame_source, by track and then by time */
    atomic_size_t kept_bytes;
} uh_frame_finder;

/* The report owns it. */
uh_frame_finder *uh_frame_finder_new(const uh_question *question);

static inline uh_frame_source *uh_source_at(const uh_frame_finder *finder, size_t index)
{
    return &g_array_index(finder->sources, uh_frame_source, index);
}

/* Returns a source's frames (uh_listed_frame) of one name, or of all for NULL, which the caller
 * frees. Those of one depth are in order of time. Any thread. */
GArray *uh_read_frames(const uh_frame_finder *finder, size_t source, const char *name,
                       uh_scanner *scanner);

/* The same as uh_bundle, from the file's bundles. NULL if it has none that will do. */
GArray *uh_read_bundles(const uh_frame_finder *finder, size_t source, const char *name,
                        uh_scanner *scanner);

/* The same in any case, in the quickest way. Frames that this has to read are remembered while a
 * bounded amount of memory lasts, so no other thread may be using that source. */
GArray *uh_survey_source(uh_frame_finder *finder, size_t source, const char *name,
                         uh_scanner *scanner);

#endif
