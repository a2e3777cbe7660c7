/* How a thread gets a block of the ring, and what it does when none is free. Each thread has a
 * claim of its own, and calls these with its cursor busy. */
#ifndef UH_RECORDER_CLAIM_H
#define UH_RECORDER_CLAIM_H

#include "recorder/process.h"

typedef struct uh_claim {
    uh_owner owner; /* of the thread's block, or of its next if it has none */
    uint32_t block;
    uint32_t progress; /* the ring's, when the thread last searched it */
    bool was_busy;     /* in that search */
} uh_claim;

typedef enum uh_need {
    UH_NEED_QUIET, /* leaves some large blocks to busy threads, however many quiet ones there are */
    UH_NEED_BUSY,
    UH_NEED_LARGE, /* for an event that no small block holds */
} uh_need;

/* Takes a free block, if there is one. */
bool uh_claim_now(uh_claim *claim, uh_ring *ring, uh_need need);

/* After that has failed: waits for a block, if this thread may, and while there is hope of one. */
bool uh_claim_later(uh_claim *claim, uh_ring *ring, uh_need need);

/* Whether the drain has got on since the last search, so that another is worth its time. */
bool uh_claim_has_news(const uh_claim *claim, const uh_ring *ring);

/* Shows the drain the block, once its header is written; and gives the block up. */
void uh_claim_open(const uh_claim *claim, uh_ring *ring);
void uh_claim_seal(uh_claim *claim, uh_ring *ring);

#endif
