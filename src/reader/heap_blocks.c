#include "reader/heap_blocks.h"

static int by_track(gconstpointer left, gconstpointer right)
{
    return uh_order((*(const uh_block *const *)left)->track,
                    (*(const uh_block *const *)right)->track);
}

GPtrArray *uh_heap_blocks(const uh_trace *trace, int64_t before_ns)
{
    GPtrArray *blocks = g_ptr_array_new();
    for (guint i = 0; i < trace->contents.memory->len; i++) {
        uh_block *block = &g_array_index(trace->contents.memory, uh_block, i);
        if (block->kind == UH_BLOCK_MEMORY && block->begin_ns < before_ns)
            g_ptr_array_add(blocks, block);
    }
    g_ptr_array_sort(blocks, by_track);
    return blocks;
}

static bool load(uh_loader *loader, uh_trace *trace, const uh_block *block, uh_columns *columns)
{
    if (uh_trace_cancelled(trace))
        return false;
    bool sound = uh_load_columns(loader, trace->fd, block, columns);
    if (!sound)
        uh_trace_note_damage(trace, block);
    return sound;
}

uh_heap_events uh_heap_events_of(uh_loader *loader, uh_trace *trace, const uh_block *block)
{
    uh_columns columns;
    if (!load(loader, trace, block, &columns))
        return (uh_heap_events){};
    return (uh_heap_events){trace, block, uh_heap_cursor_over(block, &columns)};
}

/* Ids are dense and each costs the file a bit at least, so a small file cannot ask for much. */
static bool possible(const uh_trace *trace, int64_t id, int64_t least)
{
    return id >= least && id <= UH_MAX_STACK_ID && (uint64_t)id / CHAR_BIT <= trace->size;
}

static bool is_usable(const uh_trace *trace, const uh_record *record)
{
    switch (record->kind) {
    case UH_RECORD_FRAME:
        return possible(trace, record->frame.location, 1);
    case UH_RECORD_NODE:
        return possible(trace, record->node.id, 1) && possible(trace, record->node.parent, 0) &&
               possible(trace, record->node.location, 0);
    case UH_RECORD_ORIGIN:
        return possible(trace, record->origin.id, 1) && possible(trace, record->origin.stack, 0) &&
               possible(trace, record->origin.zones, 0);
    default:
        return false;
    }
}

void uh_read_stack_records(uh_trace *trace, void (*take)(void *context, const uh_record *record),
                           void *context)
{
    uh_loader loader = {};
    for (guint i = 0; i < trace->contents.memory->len; i++) {
        const uh_block *block = &g_array_index(trace->contents.memory, uh_block, i);
        uh_columns columns;
        if (block->kind != UH_BLOCK_STACKS || !load(&loader, trace, block, &columns))
            continue;
        uh_cursor cursor = uh_cursor_over(columns.of[UH_COLUMN_RECORDS]);
        for (uh_record record; uh_take_record(&cursor, &record);) {
            if (is_usable(trace, &record))
                take(context, &record);
        }
        if (cursor.failed)
            uh_trace_note_damage(trace, block);
    }
    uh_loader_free(&loader);
}
