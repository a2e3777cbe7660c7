/* The part of a rewrite that copies memory. What is live at the window's start is allocated there,
 * so its memory follows the number of those allocations. On the writer's thread. */
#ifndef UH_READER_HEAP_REWRITE_H
#define UH_READER_HEAP_REWRITE_H

#include "reader/trace.h"
#include "writer/writer.h"

/* `track_ids` has the new id of each track, or 0 if it is left out. An allocation is kept if its
 * thread, or its track of memory, is among those `asked` for. Errors go to the writer. */
void uh_rewrite_memory(uh_trace *trace, uh_window window, const uint32_t *track_ids,
                       const bool *asked, uh_writer *writer);

#endif
