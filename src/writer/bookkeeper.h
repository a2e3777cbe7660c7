/* A bookkeeper pairs a process's frees and promotions with their allocations, and writes its blocks
 * of memory, and a counter of live bytes for each heap. Its memory follows the live allocations.
 * One thread at a time. Errors go to the writer.
 *
 * Times count its units from the trace's start. One that is earlier than the last counts as that.
 */
#ifndef UH_WRITER_BOOKKEEPER_H
#define UH_WRITER_BOOKKEEPER_H

#include "format/heap.h"
#include "writer/stacks.h"

typedef struct uh_bookkeeper uh_bookkeeper;

/* What is done to an allocation. A `key` is any number but 0 that tells one from all that are live.
 */
typedef struct uh_heap_deed {
    int64_t time;
    uint64_t key;
    uh_heap_event_kind kind;
    uint32_t heap;   /* that it is made in, or promoted to */
    uint32_t thread; /* any number that tells threads apart */
    uint32_t origin; /* this and the next two are for an allocation */
    uint64_t size;
    union {
        uint64_t samples;
        uint64_t new_key; /* for a promotion; it may be the same */
    };
} uh_heap_deed;

/* What did not add up. */
typedef struct uh_book_errors {
    int64_t stray_frees;   /* and promotions; they are left out */
    int64_t missing_frees; /* these count as having come just before the key was used again */
} uh_book_errors;

/* The caller defines `track`, as one of memory. `slip` is how far, in units, one thread's time may
 * be out of order with another's. Returns NULL, having failed the writer, if memory runs out. */
uh_bookkeeper *uh_bookkeeper_new(uh_stacks *stacks, uint32_t track, uint32_t unit_ns, int64_t slip);

/* Defines a heap, before any deed names it; or does so again, before any of those is sampled. Ids
 * rise from the first. The caller defines the site of its counter. */
void uh_bookkeeper_define(uh_bookkeeper *keeper, struct uh_heap_record heap, uint32_t counter_site);

/* Promises that no key will be used twice, which spares looking for an earlier use of each. */
void uh_bookkeeper_trust_keys(uh_bookkeeper *keeper);

/* Many at once are much faster than one at a time. */
void uh_bookkeeper_add(uh_bookkeeper *keeper, const uh_heap_deed *deeds, size_t count);

/* Hands the writer all so far. Returns the errors since the last call, and so does the next. */
uh_book_errors uh_bookkeeper_flush(uh_bookkeeper *keeper);

/* Ends the track and frees the bookkeeper. What is still live stays so. */
uh_book_errors uh_bookkeeper_close(uh_bookkeeper *keeper);

#endif
