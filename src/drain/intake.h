/* The drain's side of one ring: finds the blocks that have events, reads them in each thread's
 * order, and frees them. It trusts nothing in the ring. The drain's thread only. */
#ifndef UH_DRAIN_INTAKE_H
#define UH_DRAIN_INTAKE_H

#include "drain/feed.h"

typedef struct uh_intake uh_intake;

typedef enum uh_sweep {
    UH_SWEEP_SEALED, /* only blocks that are finished */
    UH_SWEEP_ALL,    /* the committed part of the others too */
    UH_SWEEP_LAST,   /* the same, and what is not there now never will be */
} uh_sweep;

/* `context` has its ledger, ring, clocks and origin, and all that they point to must outlive the
 * intake. NULL if memory runs out. */
uh_intake *uh_intake_new(uh_process_context context, const uh_ring_origin *origin, uh_seat seat);

/* A sweep has two steps, with a reading of the clocks between them, so that the mapping of time
 * covers every event that the first step has seen. The first returns about how many words of the
 * ring the sweep will touch, and the second how many it read. */
size_t uh_intake_survey(uh_intake *intake, uh_sweep sweep);
size_t uh_intake_read(uh_intake *intake);

/* As `shedding` in uh_process_context. */
void uh_intake_shed(uh_intake *intake, bool shedding);

/* Hands the receiver all that has been read. */
void uh_intake_flush(uh_intake *intake);

/* A collector tells the program that it wants no more. */
void uh_intake_refuse_more(uh_intake *intake);

/* Ends the process's tracks, and frees the intake. */
void uh_intake_close(uh_intake *intake);

#endif
