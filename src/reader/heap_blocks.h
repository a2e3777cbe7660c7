/* Reading a trace's blocks of memory and of stacks. What cannot be read is noted as damage. Any
 * thread, each with loaders of its own. */
#ifndef UH_READER_HEAP_BLOCKS_H
#define UH_READER_HEAP_BLOCKS_H

#include "reader/codec.h"
#include "reader/trace.h"

/* The blocks of memory that begin before a time, by track and then by time. The caller frees the
 * array. */
GPtrArray *uh_heap_blocks(const uh_trace *trace, int64_t before_ns);

/* The events of one block. Zeroed, it has none. */
typedef struct uh_heap_events {
    uh_trace *trace;
    const uh_block *block;
    uh_heap_cursor cursor;
} uh_heap_events;

/* They last until the loader's next use. */
uh_heap_events uh_heap_events_of(uh_loader *loader, uh_trace *trace, const uh_block *block);

static inline bool uh_next_heap_event(uh_heap_events *events, uh_heap_event *event)
{
    if (UH_LIKELY(uh_take_heap_event(&events->cursor, event)))
        return true;
    if (events->cursor.failed)
        uh_trace_note_damage(events->trace, events->block);
    return false;
}

/* Hands over each frame, node and origin, in the order of writing. Its ids are possible ones, but
 * need not be defined. Its texts last for the call, and descendants come as nodes of their own. */
void uh_read_stack_records(uh_trace *trace, void (*take)(void *context, const uh_record *record),
                           void *context);

#endif
