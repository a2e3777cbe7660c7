/* Bundles: the totals of some hundred frames at a time, so that a long series can be counted and
 * drawn without going through its frames. One thread at a time. */
#ifndef UH_FORMAT_BUNDLE_H
#define UH_FORMAT_BUNDLE_H

#include "format/frame_list.h"

enum {
    UH_BUNDLE_FRAMES = 256 /* the most in one of a file's bundles */
};

/* Frames of one sort that follow each other, so that none overlaps another. Zeroed, it is empty. */
typedef struct uh_bundle {
    uint32_t count;
    uint32_t over_budget; /* of those that are finished */
    int64_t first_start_ns;
    int64_t last_start_ns;
    int64_t last_end_ns;
    int64_t total_ns;
    uint32_t longest_index;
    uh_listed_frame longest; /* the first of them, which also tells the sort */
} uh_bundle;

static inline bool uh_is_over_budget(const uh_listed_frame *frame)
{
    return frame->budget_ns > 0 && frame->end_ns - frame->start_ns > frame->budget_ns &&
           !frame->unfinished;
}

/* Adds a frame that is later than all in it. */
static inline void uh_bundle_add(uh_bundle *bundle, const uh_listed_frame *frame)
{
    int64_t ns = frame->end_ns - frame->start_ns;
    if (bundle->count == 0)
        bundle->first_start_ns = frame->start_ns;
    if (bundle->count == 0 || ns > bundle->longest.end_ns - bundle->longest.start_ns) {
        bundle->longest = *frame;
        bundle->longest_index = bundle->count;
    }
    bundle->count++;
    bundle->over_budget += uh_is_over_budget(frame);
    bundle->last_start_ns = frame->start_ns;
    bundle->last_end_ns = frame->end_ns;
    bundle->total_ns += ns;
}

/* Appends a bundle that is not empty to a list that holds the longest frame of each. */
void uh_put_bundle(uh_frame_list *list, const uh_bundle *bundle);

/* Returns false at the end, or with the cursor's bytes failed if the list is malformed. */
bool uh_take_bundle(uh_frame_cursor *cursor, uh_bundle *bundle);

#endif
