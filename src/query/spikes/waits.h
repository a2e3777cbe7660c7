/* Following a frame that only waited to the thread that kept it waiting.
 *
 * Zones do not say who waits for whom, so it is inferred. The wait is the stretch in which the slow
 * path has no children. Another thread is what it waited for if that has excess work of about the
 * same size, and finished it just before the wait ended.
 *
 * The reverse looks much the same: the frame works, and at its end wakes a thread from a long idle
 * zone. But then that thread has work that outlasts the frame's zone. */
#ifndef UH_QUERY_SPIKES_WAITS_H
#define UH_QUERY_SPIKES_WAITS_H

#include "query/spikes/causes.h"
#include "query/spikes/scene.h"

/* If `blame` is such a wait in the scene's frame, returns an array of uh_blame on other threads,
 * with no more excess than it has, which the caller frees. Otherwise returns NULL. */
GArray *uh_follow_wait(uh_scene *scene, const uh_blame *blame);

#endif
