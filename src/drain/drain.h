/* The drain, which moves events from the rings of any number of processes to a receiver.
 *
 * It runs in the collector, or on a thread of the program itself. One thread at a time may use it.
 * Its errors are the receiver's. */
#ifndef UH_DRAIN_DRAIN_H
#define UH_DRAIN_DRAIN_H

#include "drain/ledger.h"
#include "format/ring.h"

typedef struct uh_drain uh_drain;

typedef struct uh_drain_options {
    const char *source; /* what the trace says it was written by */

    /* The longest that events stay in memory, where the drain's own death would lose them. Longer
     * makes for larger blocks, which pack better. */
    int64_t flush_ns;
} uh_drain_options;

/* The trace starts now. The receiver must outlive the drain. NULL if memory runs out. */
uh_drain *uh_drain_new(uh_receiver receiver, uh_drain_options options);

/* Before the first ring is added. It must outlive the drain. */
void uh_drain_use_symbolizer(uh_drain *drain, uh_symbolizer symbolizer);

/* Starts on a ring, which must stay mapped until it is removed or the drain is finished. */
bool uh_drain_add(uh_drain *drain, uh_ring *ring, const uh_ring_origin *origin, uh_seat seat);

/* Takes all that is left in a ring. A collector tells the program, if that lives, to stop. */
void uh_drain_remove(uh_drain *drain, const uh_ring *ring);

/* Does the work that is due, or about a ring's worth if there is more. Returns the nanoseconds to
 * let pass before the next call. */
int64_t uh_drain_poll(uh_drain *drain);

/* Hands the receiver all that was recorded before the call. */
void uh_drain_flush(uh_drain *drain);

/* While the receiver is behind, the drain can make a gap of all zones, so that nobody waits. */
void uh_drain_shed(uh_drain *drain, bool shedding);

/* Adds a label that the program set before the trace began. */
void uh_drain_label(uh_drain *drain, struct uh_label_record label);

/* Removes all rings, finishes the receiver and frees the drain. `signal` is what killed the
 * program, or 0. `recorded` is filled in, unless it is NULL. Returns the receiver's error. */
int uh_drain_finish(uh_drain *drain, int signal, uh_recorded *recorded);

#endif
