/* What the notes of allocations say: which heaps a report is about, and what each zone allocated.
 *
 * An allocation is a moment, so it is in a window or not, and blocks add up in any order. */
#ifndef UH_QUERY_ALLOCATED_SPENDING_H
#define UH_QUERY_ALLOCATED_SPENDING_H

#include "query/query.h"
#include "query/rank.h"
#include "reader/scan.h"

struct uh_frame;

/* Both stop at INT64_MAX. */
typedef struct uh_outlay {
    int64_t bytes;
    int64_t count;
} uh_outlay;

typedef struct uh_spending {
    uh_outlay inclusive;
    uh_outlay exclusive;
} uh_spending;

static inline void uh_add_outlay(uh_outlay *sum, uh_outlay more)
{
    sum->bytes = uh_add_capped(sum->bytes, more.bytes);
    sum->count = uh_add_capped(sum->count, more.count);
}

static inline void uh_add_spending(uh_spending *sum, uh_spending more)
{
    uh_add_outlay(&sum->inclusive, more.inclusive);
    uh_add_outlay(&sum->exclusive, more.exclusive);
}

/* The heaps that a report is about. Those of one name count as one. Zeroed, it is none. */
typedef struct uh_heap_choice {
    const uh_trace *trace; /* NULL if there is nothing to report */
    const char *only;      /* the trace's own text for a name, or NULL for all */
} uh_heap_choice;

extern const uh_parameter uh_parameter_heap, uh_parameter_per_heap;

/* Takes the request's heap, or all. If the trace notes any allocation, the report gets its fields
 * for them, and a warning of each heap that is sampled. Fails if there is no such heap. */
bool uh_choose_heaps(const uh_question *question, uh_heap_choice *choice, GError **error);

/* For a request to sort by allocations: fails if the trace notes none. */
bool uh_need_allocations(uh_heap_choice choice, GError **error);

static inline bool uh_notes_allocations(const uh_block *block)
{
    return block->notes & uh_note_bit(UH_NOTE_ALLOCATED);
}

/* Appends those of a track's blocks that note allocations, and reach into a span or touch it. */
void uh_add_allocating_blocks(GPtrArray *blocks, const uh_track *track, uh_window span);

/* Called for each note. The heap is the trace's. */
typedef void uh_outlay_visit(void *context, const uh_note *note, const uh_heap *heap,
                             uh_outlay outlay);

/* Visits what an unclipped walk of some track notes in a frame. On the frame's own track that is
 * what its zones allocated, and on others what was allocated meanwhile. Any thread. */
void uh_visit_frame_outlays(uh_heap_choice choice, const struct uh_frame *frame, uint32_t track,
                            const uh_walk *walk, uh_outlay_visit *visit, void *context);

/* A zone that allocated from a heap, by itself or through others. */
typedef struct uh_spender {
    uh_spending spending; /* in this walk */
    const char *heap;
    uint32_t zone;
    uint32_t parent; /* index of a spender, or UH_NO_ZONE */
    uint32_t end;    /* index just past the spenders inside it */
} uh_spender;

/* One thread's way to a walk's spenders. Zeroed, it is ready. */
typedef struct uh_spenders {
    uh_spender *all; /* heap by heap, and then in order of beginning */
    size_t count;

    /* Its own. */
    size_t capacity;
    struct uh_zone_link *zones;
    size_t zone_capacity;
    struct uh_note_link *notes;
    size_t note_capacity;
    uint32_t *first_note; /* by heap */
    size_t heap_capacity;
} uh_spenders;

/* Replaces the spenders with those of a walk. */
void uh_find_spenders(uh_spenders *spenders, uh_heap_choice choice, const uh_walk *walk);
void uh_spenders_free(uh_spenders *spenders);

#endif
