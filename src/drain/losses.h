/* Dropped events that no block's header tells of: those of signal handlers, and of threads that
 * never got another block. Only the ring's counts show them, so they become gaps on no track, over
 * the time in which the counts moved. The drain's thread only. */
#ifndef UH_DRAIN_LOSSES_H
#define UH_DRAIN_LOSSES_H

#include "drain/ledger.h"
#include "format/ring.h"

typedef struct uh_loss {
    uint64_t events;
    int64_t begin_ns;
    int64_t end_ns;
    bool grew; /* at the last look, so that its end is the next reading of the clock */
} uh_loss;

/* Zeroed, it is ready. */
typedef struct uh_losses {
    uh_loss intruding;
    uh_loss homeless;
    uint64_t told; /* how many of the homeless headers have told of; the caller adds to it */
    int64_t looked_ns;
} uh_losses;

/* Reads the counts, some time after `now_ns`. */
void uh_losses_look(uh_losses *losses, uh_ring *ring, int64_t now_ns);

/* Follows each look, with a time after it, once the headers that were there by then are read. */
void uh_losses_date(uh_losses *losses, int64_t now_ns);

/* Writes the gaps that no header will tell of; if `last`, that is all of them. */
void uh_losses_write(uh_losses *losses, uh_ledger *ledger, bool last);

#endif
