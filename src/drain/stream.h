/* One thread's events, on their way from the ring's blocks to its track, or to that of the fiber
 * that it runs. The drain's thread only. */
#ifndef UH_DRAIN_STREAM_H
#define UH_DRAIN_STREAM_H

#include "drain/crossings.h"

typedef struct uh_stream {
    uh_feed feed;
    uh_crossings *crossings;

    uint64_t fiber;      /* that the thread runs, or 0 */
    uint32_t fiber_name; /* the process's id of that, or 0 */
    bool fiber_hidden;   /* it was entered in a pause, so the thread gets no zone for it */
    bool has_dropped;    /* events, since its last switch */
    bool entered;        /* the crossings have been told */

    uint32_t os_id;
    char name[UH_THREAD_NAME_MAX + 1];
    bool named;   /* by the program, rather than by the OS */
    bool defined; /* the track is, with this name */
    bool exited;
    int64_t created;  /* in units */
    int64_t name_due; /* when to ask the OS for the name again */
} uh_stream;

/* Starts a track. If this fails, so has the receiver, and there is nothing to close. */
bool uh_stream_open(uh_stream *stream, uh_crossings *crossings);

/* Takes in what a block's header says, before the block's events. Returns how many dropped events
 * it has made a gap of. */
uint64_t uh_stream_enter(uh_stream *stream, const uh_ring_header *header);

/* Takes in whole events. It gives up on them where they stop making sense, and notes a gap. */
void uh_stream_read(uh_stream *stream, uh_events events);

/* Notes that events are missing here, as the program wrote over them. */
void uh_stream_lose(uh_stream *stream);

/* Hands what it has to the receiver, and looks for a new name now and then. */
void uh_stream_flush(uh_stream *stream);

/* Ends the track. Unless the thread has exited, its open zones last until now. */
void uh_stream_close(uh_stream *stream);

#endif
