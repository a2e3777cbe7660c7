/* A track's allocations, promotions and frees. The drain's thread only. */
#ifndef UH_DRAIN_FEED_MEMORY_H
#define UH_DRAIN_FEED_MEMORY_H

#include "drain/feed.h"

/* Takes events for as long as they are of memory and make sense, and returns their words. */
size_t uh_feed_memory(uh_feed *feed, uh_events events);

/* Gives the innermost zone a note of what it has allocated since the last, if anything. */
void uh_feed_note_allocated(uh_feed *feed);

#endif
