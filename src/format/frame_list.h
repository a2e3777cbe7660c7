/* Lists of frames, at a few bytes each: in a file's summaries, and in a query's memory.
 *
 * One thread at a time may use a list or a cursor. */
#ifndef UH_FORMAT_FRAME_LIST_H
#define UH_FORMAT_FRAME_LIST_H

#include "format/block.h"

typedef struct uh_listed_frame {
    int64_t start_ns;
    int64_t end_ns;
    int64_t budget_ns; /* 0 if it has none */
    uint32_t site;
    uint32_t depth;
    uint32_t enclosing; /* how many marked frames it lies in */
    uint32_t outermost; /* the site of the outermost of those, or 0 */
    bool unfinished;
} uh_listed_frame;

/* Frames are of one sort if they differ in no more than their times and budgets. */
static inline bool uh_same_sort(const uh_listed_frame *a, const uh_listed_frame *b)
{
    return a->site == b->site && a->depth == b->depth && a->enclosing == b->enclosing &&
           a->outermost == b->outermost;
}

/* With `unit_ns` set and the rest zeroed, it is ready. */
typedef struct uh_frame_list {
    uint32_t unit_ns; /* of which all starts and ends are multiples */
    uh_buffer bytes;
    size_t count;
    uh_listed_frame last;
} uh_frame_list;

void uh_frame_list_add(uh_frame_list *list, const uh_listed_frame *frame);

/* Frees the memory, and leaves the list empty and ready. */
void uh_frame_list_clear(uh_frame_list *list);

typedef struct uh_frame_cursor {
    uh_cursor bytes;
    uint32_t unit_ns;
    uint32_t site_count;
    uh_listed_frame frame; /* the one that was taken last */
} uh_frame_cursor;

/* The bytes stay the caller's. Sites above `site_count` become 0. */
uh_frame_cursor uh_frame_cursor_over(uh_span bytes, uint32_t site_count);

/* Returns false at the end, or with `bytes` failed if the list is malformed. */
bool uh_take_frame(uh_frame_cursor *cursor);

#endif
