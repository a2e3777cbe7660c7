/* One thread's events, on their way from the ring's blocks to its track.
 * The drain's thread only. */
#ifndef UH_DRAIN_STREAM_H
#define UH_DRAIN_STREAM_H

#include "drain/nest.h"
#include "drain/sites.h"
#include "drain/timebase.h"

/* What the streams of one process share. */
typedef struct uh_process_context {
    uh_ledger *ledger;
    const uh_timebase *timebase;
    uh_sites sites;
    uint32_t id; /* in the trace */
    int64_t pid;
} uh_process_context;

typedef struct uh_stream {
    uh_process_context *process;
    uh_nest nest;
    uh_stretch stretch;
    uint32_t track;
    uint32_t os_id;
    char name[UH_THREAD_NAME_MAX + 1];
    bool named;   /* by the program, rather than by the OS */
    bool renamed; /* since the track was last defined */
    bool exited;
    bool missing;     /* events are, from `nest.now` until the next one that is read */
    int64_t created;  /* in units */
    int64_t name_due; /* when to ask the OS for the name again */
} uh_stream;

/* Starts a track. If this fails, so has the writer, and there is nothing to close. */
bool uh_stream_open(uh_stream *stream, uh_process_context *process);

/* Takes in what a block's header says, before the block's events. */
void uh_stream_enter(uh_stream *stream, const uh_ring_header *header);

/* Takes in whole events of a block whose base is `base`. It gives up on them where they stop making
 * sense, and notes a gap. */
void uh_stream_read(uh_stream *stream, uint64_t base, const uint64_t *words, size_t count);

/* Notes that events are missing here, as the program wrote over them. */
void uh_stream_lose(uh_stream *stream);

/* Hands what it has to the writer, and looks for a new name now and then. */
void uh_stream_flush(uh_stream *stream);

/* Ends the track. Unless the thread has exited, its open zones last until now. */
void uh_stream_close(uh_stream *stream);

#endif
