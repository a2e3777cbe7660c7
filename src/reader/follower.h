/* Following a trace that is still being written, in time that follows its growth and not its size.
 * One thread at a time may use a follower, while any others scan the traces that it has given. */
#ifndef UH_READER_FOLLOWER_H
#define UH_READER_FOLLOWER_H

#include "reader/trace.h"

typedef struct uh_follower uh_follower;

/* Takes over a trace that has just been opened. */
uh_follower *uh_follow(uh_trace *trace);

/* What writes a trace whenever its follower is polled. */
typedef struct uh_supplier {
    bool (*supply)(void *context);        /* returns whether more may come */
    uh_trace *(*conclude)(void *context); /* after that, gives the last trace, or NULL */
    void (*free)(void *context);
    void *context;
} uh_supplier;

/* The same, and takes over the supplier too. */
uh_follower *uh_follow_supplied(uh_trace *trace, uh_supplier supplier);

/* Whether a file, opened only for reading, seems to be open for writing anywhere; and whether it
 * has changed in the last few seconds. */
bool uh_has_writer(int fd);
bool uh_is_fresh(int fd);

/* The traces that it has given stay as they are. */
void uh_follower_free(uh_follower *follower);

/* The trace as the file now stands, which the caller closes; or NULL if nothing is new since the
 * last call. The first that is not `growing` is the last, and is as if it had been opened anew. */
uh_trace *uh_follower_poll(uh_follower *follower);

#endif
