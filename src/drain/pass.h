/* How the readers of a ring agree on when a block is free. Each reader's own thread. */
#ifndef UH_DRAIN_PASS_H
#define UH_DRAIN_PASS_H

#include "format/ring.h"

/* Whether a reader is to read a block that is open or sealed, rather than only pass it. */
bool uh_block_is_for(const uh_ring *ring, uh_seat seat, size_t block, uh_owner owner);

/* Says that a reader is done with a sealed block, and frees it if all are. It may say so again, as
 * it must in case the one who was awaited has left. */
void uh_block_pass(uh_ring *ring, uh_seat seat, size_t block, uh_owner owner);

/* Shows threads that wait for room that a reader is at work. */
void uh_ring_reassure(uh_ring *ring);

#endif
