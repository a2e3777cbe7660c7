/* A thread's part in the ring: its blocks, and the events in them that are not inlined. Each
 * function is about the calling thread, whose cursor must be busy. */
#ifndef UH_RECORDER_THREAD_H
#define UH_RECORDER_THREAD_H

#include "recorder/claim.h"
#include "recorder/local.h"

enum {
    UH_UNTOLD_ZONES = 8
};

typedef struct uh_thread {
    uh_claim claim;
    uint32_t generation; /* of its last block */
    bool uses_counter;   /* likewise */
    bool known;          /* a block has had its name, and it has dropped nothing since */
    int64_t since_ns;    /* when it last got a block, or began to drop */
    uint64_t stalled;    /* the ticks at which it last found the ring full, until it has a block */
    uint64_t lost;       /* events since then */

    /* The innermost zones, if they are hidden and nothing has been recorded inside them. The ring
     * need not hear of those, unless that changes. */
    uint32_t untold[UH_UNTOLD_ZONES];
    uint32_t untold_count;
    uint32_t untold_generation; /* of the first */

    uint32_t fiber_name; /* the id of that site, or 0 */
    bool has_run_fibers;

    uint32_t os_id;
    bool forked;
    bool prepared; /* it makes no system call */
    bool named;    /* by the program */
    char name[UH_THREAD_NAME_MAX + 1];
} uh_thread;

/* Gives the thread its state, and returns that, or NULL if memory runs out. */
uh_thread *uh_thread_admit(uh_local *local);

/* Writes an event, with a payload unless `type` is 0. If there is no room, it waits or drops it as
 * the design's rules say. */
void uh_thread_write(uh_local *local, uh_ring *ring, uint32_t site, uint32_t kind,
                     uh_payload_type type, uh_span payload);

/* The short way for an edge that was not inlined, as on Windows. Unlike the rest, it wants a cursor
 * that is not busy. Returns false if the edge needs more than a place in the block. */
bool uh_thread_try_edge(const uh_site *site, uh_edge_kind kind);

/* Writes a payload of up to UH_SHORT_WORDS as the inlined path writes an edge, or else returns
 * false. For this one the cursor need not be busy. */
bool uh_thread_try_words(uh_local *local, uint32_t site, uh_payload_type type,
                         const uint64_t *words, size_t count);

/* Writes the name that the program gave or, failing that, the one that the OS has. */
void uh_thread_tell_name(uh_local *local, uh_ring *ring);

/* Gives up the thread's block and its state. */
void uh_thread_retire(uh_local *local);

/* In a forked child: forgets the parent's block, and its other threads. */
void uh_thread_forked(uh_local *local);

#endif
