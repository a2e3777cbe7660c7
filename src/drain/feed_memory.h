/* A track's allocations, promotions and frees. The drain's thread only. */
#ifndef UH_DRAIN_FEED_MEMORY_H
#define UH_DRAIN_FEED_MEMORY_H

#include "drain/feed.h"

/* Returns false if the event cannot be real. */
bool uh_feed_memory(uh_feed *feed, const uh_long_event *event);

/* Gives the innermost zone a note of what it has allocated since the last, if anything. */
void uh_feed_note_allocated(uh_feed *feed);

#endif
