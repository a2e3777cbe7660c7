/* Summaries, which stand in for runs of a track's blocks of events. Any of them may be missing. */
#ifndef UH_READER_SUMMARIES_H
#define UH_READER_SUMMARIES_H

#include "reader/trace.h"

/* For opening a trace: gives each track the summaries that fit the blocks that it has. */
void uh_place_summaries(uh_trace *trace);

/* Whether a summary will do. */
typedef bool uh_summary_test(const void *context, const uh_block *summary);

/* Appends to `runs` (uh_run) a track's blocks from `first` up to `end`, in order: under the largest
 * summaries that pass the test and lie within those blocks, and otherwise one by one. */
void uh_cover(const uh_track *track, const uh_block *first, const uh_block *end,
              uh_summary_test *test, const void *context, GArray *runs);

/* The summary of this kind that covers just the blocks of a run, or NULL. */
const uh_block *uh_summary_of(const uh_track *track, const uh_run *run, uh_block_kind kind);

#endif
