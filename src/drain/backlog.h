/* What threads did for fibers and async spans, held back until it can be put in order.
 *
 * A fiber may leave one thread for another, and the drain may read the second first. But once it
 * has swept all blocks, it has all that came before the sweep began. The drain's thread only. */
#ifndef UH_DRAIN_BACKLOG_H
#define UH_DRAIN_BACKLOG_H

#include "drain/feed.h"

typedef enum uh_deed_kind {
    UH_DEED_ENTER,
    UH_DEED_RUN,  /* has events */
    UH_DEED_WAIT, /* for room in the ring, since `detail` */
    UH_DEED_LEAVE,
    UH_DEED_ABANDON,
    UH_DEED_GAP,         /* the thread may have run any fiber unseen */
    UH_DEED_ASYNC_BEGIN, /* hidden unless `detail` is 0 */
    UH_DEED_ASYNC_END,
} uh_deed_kind;

typedef struct uh_deed {
    uh_deed_kind kind;
    uint32_t site;   /* the process's id of the fiber's name, or 0; or of the span's site */
    uint32_t thread; /* its track */
    bool uses_counter;
    int64_t time;
    uint64_t id; /* of the fiber or span */
    int64_t detail;
    uh_events events;
} uh_deed;

/* Zeroed, it is empty. */
typedef struct uh_backlog {
    struct uh_held_deed *held;
    size_t count;
    size_t capacity;
    uh_buffer words; /* of their events */
    uh_buffer spare;
} uh_backlog;

/* Copies a deed, with its events. Returns false if memory runs out. */
bool uh_backlog_add(uh_backlog *backlog, const uh_deed *deed);

/* Hands over and forgets the deeds before a time, earliest first. Returns false as above. */
bool uh_backlog_settle(uh_backlog *backlog, int64_t before,
                       void (*take)(void *context, const uh_deed *deed), void *context);

void uh_backlog_free(uh_backlog *backlog);

#endif
