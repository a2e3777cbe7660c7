/* Following a trace that is still being written, in time that follows its growth and not its size.
 * One thread at a time may use a follower, while any others scan the traces that it has given. */
#ifndef UH_READER_FOLLOWER_H
#define UH_READER_FOLLOWER_H

#include "reader/trace.h"

typedef struct uh_follower uh_follower;

/* Takes over a trace that has just been opened. */
uh_follower *uh_follow(uh_trace *trace);

/* The traces that it has given stay as they are. */
void uh_follower_free(uh_follower *follower);

/* The trace as the file now stands, which the caller closes; or NULL if nothing is new since the
 * last call. The first that is not `growing` is the last, and is as if it had been opened anew. */
uh_trace *uh_follower_poll(uh_follower *follower);

#endif
