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

typedef struct reading {
    void (*take)(void *context, const uh_record *record);
    void *context;

    /* Ids are dense, and each but a descendant's costs the file a bit at least, so a small file
     * cannot ask for much that it does not hold. */
    int64_t highest_id;
} reading;

static bool possible(const reading *r, int64_t id, int64_t least)
{
    return id >= least && id <= UH_MAX_STACK_ID && id <= r->highest_id;
}

static bool is_usable(const reading *r, const uh_record *record)
{
    switch (record->kind) {
    case UH_RECORD_FRAME:
        return possible(r, record->frame.location, 1);
    case UH_RECORD_NODE:
        return possible(r, record->node.id, 1) && possible(r, record->node.parent, 0) &&
               possible(r, record->node.location, 0);
    case UH_RECORD_ORIGIN:
        return possible(r, record->origin.id, 1) && possible(r, record->origin.stack, 0) &&
               possible(r, record->origin.zones, 0);
    default:
        return false;
    }
}

static void pass_on(reading *r, uh_record *record)
{
    struct uh_node_record *node = &record->node;
    uh_cursor descendants = {};
    if (record->kind == UH_RECORD_NODE) {
        descendants = uh_cursor_over(node->descendants);
        node->descendants = (uh_span){};
    }
    for (; is_usable(r, record); r->highest_id++) {
        r->take(r->context, record);
        int64_t location = (int64_t)uh_take_varint(&descendants);
        if (location == 0)
            return;
        *node = (struct uh_node_record){node->id + 1, node->id, .location = location};
    }
}

void uh_read_stack_records(uh_trace *trace, void (*take)(void *context, const uh_record *record),
                           void *context)
{
    reading r = {take, context, (int64_t)trace->size * CHAR_BIT};
    uh_loader loader = {};
    for (guint i = 0; i < trace->contents.memory->len; i++) {
        const uh_block *block = &g_array_index(trace->contents.memory, uh_block, i);
        uh_columns columns;
        if (block->kind != UH_BLOCK_STACKS || !load(&loader, trace, block, &columns))
            continue;
        uh_cursor cursor = uh_cursor_over(columns.of[UH_COLUMN_RECORDS]);
        for (uh_record record; uh_take_record(&cursor, &record);)
            pass_on(&r, &record);
        if (cursor.failed)
            uh_trace_note_damage(trace, block);
    }
    uh_loader_free(&loader);
}
