/* Following a frame's excess through switches: into the fibers that its thread ran or, if the frame
 * is on a fiber, to what that was suspended for. */
#ifndef UH_QUERY_SPIKES_FIBERS_H
#define UH_QUERY_SPIKES_FIBERS_H

#include "query/spikes/causes.h"
#include "query/spikes/scene.h"

/* Takes the time in switches out of blames on the scene's frame, and returns an array of uh_blame
 * for that time, which the caller frees. What is left of a blame is its track's own code. Less than
 * `enough_ns` is not worth taking out. */
GArray *uh_follow_switches(uh_scene *scene, GArray *blames, int64_t enough_ns);

#endif
