/* The heaps from which a frame allocated far more than the frames around it.
 *
 * A frame's receipts are a GArray, which is filled and then compared. On the thread of the lens. */
#ifndef UH_QUERY_SPIKES_SURGES_H
#define UH_QUERY_SPIKES_SURGES_H

#include "query/allocated/spending.h"
#include "query/spikes/lens.h"

typedef struct uh_surge {
    const char *heap;
    uh_outlay outlay;
    uh_outlay typical;

    /* The zone whose own allocation rose the most. Its name is NULL if that was in no zone. */
    const char *zone;
    uh_outlay in_zone;
    const char *track; /* this and the next are of its largest run of allocations */
    int64_t time_ns;
} uh_surge;

extern const uh_field uh_surge_fields[];

/* Empty receipts, which the caller frees. */
GArray *uh_receipts_new(void);

/* Adds what a track allocated in a frame. */
void uh_collect_receipts(GArray *receipts, uh_lens *lens, uh_heap_choice heaps,
                         const uh_frame *frame, uint32_t track);
void uh_receipts_finish(GArray *receipts);

/* Compares one of some successive frames, at most UH_NEIGHBOURHOOD, with the others. Returns
 * uh_surge, most bytes first, which the report owns. */
uh_rows uh_find_surges(const uh_lens *lens, GArray *const *receipts, size_t count, size_t at,
                       uh_report *report);

#endif
