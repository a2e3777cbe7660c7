/* What only the ring's counts tell of. Events that signal handlers dropped, or threads that never
 * got another block, become gaps on no track, over the time in which the counts moved. The sites of
 * all dropped events become tallies. The drain's thread only. */
#ifndef UH_DRAIN_LOSSES_H
#define UH_DRAIN_LOSSES_H

#include "drain/sites.h"

typedef struct uh_loss {
    uint64_t events; /* as the ring counts them */
    uint64_t told;   /* of those: in the trace already, or from before it */
    int64_t begin_ns;
    int64_t end_ns;
    bool grew; /* at the last look, so that its end is the next reading of the clock */
} uh_loss;

/* Zeroed, it is ready. */
typedef struct uh_losses {
    uh_loss intruding;
    uh_loss homeless; /* the caller adds what headers tell */
    int64_t looked_ns;
    uint64_t mishaps[UH_MISHAP_SLOTS]; /* as they were last seen */
} uh_losses;

/* Leaves out all that has been lost so far. */
void uh_losses_forgive(uh_losses *losses, const uh_ring *ring);

/* Reads the counts, some time after `now_ns`. */
void uh_losses_look(uh_losses *losses, const uh_ring *ring, int64_t now_ns);

/* Follows each look, with a time after it, once the headers that were there by then are read. */
void uh_losses_date(uh_losses *losses, int64_t now_ns);

/* Writes the tallies, and the gaps that no header will tell of; if `last`, that is all of them. */
void uh_losses_write(uh_losses *losses, uh_sites *sites, bool last);

#endif
