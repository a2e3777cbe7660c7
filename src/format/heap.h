/* Blocks of memory: a process's allocations, promotions and frees, in order of time.
 *
 * Each event repeats all that was known of its allocation before it. So a reader needs no table of
 * what is live: it takes back what it has counted for the allocation so far, and counts it anew.
 * Blocks can then be read in any order, and a cut trace is right as far as it goes. Any thread. */
#ifndef UH_FORMAT_HEAP_H
#define UH_FORMAT_HEAP_H

#include "format/block.h"
#include "format/record.h"

/* The name of a heap's counter starts with this, and ends with its own. */
#define UH_LIVE_BYTES "live bytes: "

enum {
    UH_MAX_STACK_ID = INT32_MAX /* of a location, a node or an origin; ids count up from 1 */
};

typedef enum uh_heap_event_kind {
    UH_HEAP_ALLOCATES,
    UH_HEAP_PROMOTES,
    UH_HEAP_FREES,
} uh_heap_event_kind;

typedef struct uh_allocation {
    uint32_t origin;
    uint32_t moved_to; /* the heap of its last promotion, or 0 if it is still in its origin's */
    uint64_t size;     /* in bytes */
    uint64_t samples;  /* 0 if it stands only for itself */
    int64_t born_ns;
    int64_t moved_ns; /* if it has been promoted */
} uh_allocation;

typedef struct uh_heap_event {
    uh_heap_event_kind kind;
    uint32_t to_heap; /* for a promotion */
    int64_t time_ns;
    uh_allocation allocation; /* as it was just before, unless this is its birth */
} uh_heap_event;

/* How a heap is sampled, from its record. */
typedef struct uh_heap_sampling {
    double sample_bytes;
    double header_bytes;
} uh_heap_sampling;

/* What an allocation stands for, without bias. Sums of these stay so, variance included. */
typedef struct uh_estimate {
    double bytes;
    double count;
    double variance; /* of the bytes */
} uh_estimate;

static inline uh_estimate uh_estimate_of(uh_heap_sampling sampling, uint64_t size, uint64_t samples)
{
    if (samples == 0)
        return (uh_estimate){(double)size, 1, 0};
    double bytes = (double)samples * sampling.sample_bytes;
    double each = (double)size + sampling.header_bytes;
    return (uh_estimate){bytes, bytes / (each > 1 ? each : 1), bytes * sampling.sample_bytes};
}

/* One that is not a positive number counts as 0. */
uh_heap_sampling uh_heap_sampling_of(const struct uh_heap_record *heap);

/* The columns of a block that is being filled. */
typedef struct uh_heap_columns {
    uh_buffer of[UH_COLUMN_ENDS + 1];
} uh_heap_columns;

/* Appends an event, whose times count units rather than nanoseconds. `previous` is the time of the
 * event before it, or of the block's beginning. */
void uh_put_heap_event(uh_heap_columns *columns, const uh_heap_event *event, int64_t previous);

typedef struct uh_heap_cursor {
    uh_cursor of[UH_COLUMN_ENDS + 1];
    uint32_t unit_ns;
    int64_t now_ns;
    int64_t end_ns;
    bool failed; /* the block is malformed */
} uh_heap_cursor;

uh_heap_cursor uh_heap_cursor_over(const uh_block *block, const uh_columns *columns);

/* Returns false at the end, or if the cursor has failed. Times are possible ones, but the caller
 * must check ids against what is defined. */
bool uh_take_heap_event(uh_heap_cursor *cursor, uh_heap_event *event);

#endif
