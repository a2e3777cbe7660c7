/* A frame among its neighbours, with all that is compared between them.
 *
 * A scene moves along a series, and reads only what it did not have at its last place. One thread
 * at a time may use it. */
#ifndef UH_QUERY_SPIKES_SCENE_H
#define UH_QUERY_SPIKES_SCENE_H

#include "query/spikes/comparison.h"
#include "query/spikes/surges.h"

typedef enum uh_aspect {
    UH_ASPECT_FRAME,    /* the profile of the frame itself */
    UH_ASPECT_PAUSE,    /* of its track, since the frame before */
    UH_ASPECT_OTHERS,   /* of all the other threads together, during the frame, less switches */
    UH_ASPECT_NOTES,    /* no profile, but a digest of notes */
    UH_ASPECT_RECEIPTS, /* nor this, but what was allocated; only if the stage has heaps */
    UH_ASPECT_COUNT,
} uh_aspect;

/* What all scenes of a series share. Read-only once made. */
typedef struct uh_stage {
    uh_trace *trace;
    const uh_series *series;
    uh_heap_choice heaps;
    uh_timers timers;
    GArray *threads; /* uint32_t: the tracks of threads and fibers in the series' process */
    GArray *noting;  /* those among them that have notes worth a digest, or of allocations */
} uh_stage;

typedef struct uh_scene {
    const uh_stage *stage;
    uh_lens *lens;
    uh_frame frames[UH_NEIGHBOURHOOD];
    int64_t durations_ns[UH_NEIGHBOURHOOD];
    size_t count;
    size_t at;               /* the index of the frame that the scene is about */
    uh_usual usual_duration; /* there */

    uh_profiler profiler;

    /* Its own. */
    uh_frame_reader reader;
    GArray *aspects[UH_ASPECT_COUNT][UH_NEIGHBOURHOOD]; /* NULL until read */
} uh_scene;

/* The caller frees each of these. */
uh_stage uh_stage_new(uh_trace *trace, const uh_series *series, uh_heap_choice heaps);
void uh_stage_free(uh_stage *stage);
uh_scene *uh_scene_new(const uh_stage *stage);
void uh_scene_free(uh_scene *scene);

/* Quickest from one frame to a later one. */
void uh_scene_move(uh_scene *scene, size_t number);

/* Whether a track is the series' own, or one of its lanes. */
bool uh_scene_is_on(const uh_scene *scene, uint32_t track);

/* The frames' profiles of some aspect, and their digests. Both last until the scene moves. */
uh_comparison uh_scene_compare(uh_scene *scene, uh_aspect aspect);
GArray *const *uh_scene_digests(const uh_scene *scene);

/* The uh_surge of the scene's frame, which the report owns. */
uh_rows uh_scene_surges(const uh_scene *scene, uh_report *report);

#endif
