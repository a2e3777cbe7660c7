#include "reader/heap_rewrite.h"

#include "reader/heap_blocks.h"

#include <errno.h>

enum {
    BLOCK_EVENTS = 32768,
    STACK_BLOCK_BYTES = 256 << 10,
};

typedef struct copying {
    uh_trace *trace;
    uh_window window;
    const uint32_t *track_ids;
    const bool *asked;
    uh_writer *writer;
    uh_buffer records;
    GArray *asked_origins; /* bool, by id */

    /* Of the track that is being written. */
    GTree *earlier; /* how many of each uh_allocation are live; NULL once the window has begun */
    uint32_t unit_ns;
    uh_block block;
    uh_heap_columns columns;
} copying;

static uh_span drain(const copying *c, uh_buffer *buffer)
{
    if (buffer->failed)
        uh_writer_fail(c->writer, ENOMEM);
    uh_span bytes = uh_buffer_span(buffer);
    buffer->size = 0;
    return bytes;
}

static void end_stacks(copying *c)
{
    if (c->records.size > 0)
        uh_writer_add_block(c->writer, (uh_block){.kind = UH_BLOCK_STACKS},
                            &(uh_columns){.of[UH_COLUMN_RECORDS] = drain(c, &c->records)});
}

static void copy_record(void *context, const uh_record *original)
{
    copying *c = context;
    uh_record record = *original;
    if (record.kind == UH_RECORD_ORIGIN) {
        struct uh_origin_record *origin = &record.origin;
        int64_t track =
            origin->track > 0 && origin->track < c->trace->tracks->len ? origin->track : 0;
        g_array_set_size(c->asked_origins, MAX(c->asked_origins->len, (guint)origin->id + 1));
        g_array_index(c->asked_origins, bool, origin->id) = c->asked[track];
        origin->track = c->track_ids[track];
    }
    uh_put_record(&c->records, &record);
    if (c->records.size >= STACK_BLOCK_BYTES)
        end_stacks(c);
}

static void end_block(copying *c)
{
    if (c->block.zones == 0)
        return;
    uh_put_varint(&c->columns.of[UH_COLUMN_OPEN], c->unit_ns);
    uh_columns columns = {};
    for (size_t id = 0; id < UH_COUNT(c->columns.of); id++)
        columns.of[id] = drain(c, &c->columns.of[id]);
    uh_writer_add_block(c->writer, c->block, &columns);
    c->block.begin_ns = c->block.end_ns;
    c->block.zones = 0;
}

static int64_t in_units(const copying *c, int64_t time_ns)
{
    return uh_max(time_ns - c->window.from_ns, 0) / c->unit_ns;
}

static void put(copying *c, uh_heap_event event)
{
    if (c->block.zones == BLOCK_EVENTS)
        end_block(c);
    event.time_ns = in_units(c, event.time_ns);
    event.allocation.born_ns = in_units(c, event.allocation.born_ns);
    event.allocation.moved_ns = in_units(c, event.allocation.moved_ns);
    uh_put_heap_event(&c->columns, &event, c->block.end_ns / c->unit_ns);
    c->block.end_ns = event.time_ns * c->unit_ns;
    c->block.zones++;
}

/* In order of birth. An allocation has no padding, so its bytes settle the rest. */
static int compare_allocations(gconstpointer left, gconstpointer right, gpointer)
{
    int order =
        uh_order(((const uh_allocation *)left)->born_ns, ((const uh_allocation *)right)->born_ns);
    return order ? order : memcmp(left, right, sizeof(uh_allocation));
}

static void count_live(GTree *live, const uh_allocation *allocation, int change)
{
    gssize count = (gssize)GPOINTER_TO_SIZE(g_tree_lookup(live, allocation)) + change;
    if (count > 0)
        g_tree_insert(live, g_memdup2(allocation, sizeof *allocation), GSIZE_TO_POINTER(count));
    else
        g_tree_remove(live, allocation);
}

static void remember(GTree *live, uh_heap_event event)
{
    count_live(live, &event.allocation, event.kind == UH_HEAP_ALLOCATES ? 1 : -1);
    event.allocation.moved_to = event.to_heap;
    event.allocation.moved_ns = event.time_ns;
    if (event.kind == UH_HEAP_PROMOTES)
        count_live(live, &event.allocation, 1);
}

static gboolean carry_over(gpointer key, gpointer count, gpointer context)
{
    uh_allocation allocation = *(const uh_allocation *)key;
    uint32_t moved_to = allocation.moved_to;
    allocation.moved_to = 0;
    for (size_t i = 0; i < GPOINTER_TO_SIZE(count); i++) {
        put(context, (uh_heap_event){UH_HEAP_ALLOCATES, .allocation = allocation});
        if (moved_to)
            put(context, (uh_heap_event){UH_HEAP_PROMOTES, moved_to, .allocation = allocation});
    }
    return FALSE;
}

static void begin_window(copying *c)
{
    if (c->earlier)
        g_tree_foreach(c->earlier, carry_over, c);
    g_clear_pointer(&c->earlier, g_tree_unref);
}

static void copy_block(copying *c, uh_loader *loader, const uh_block *block)
{
    uh_heap_events events = uh_heap_events_of(loader, c->trace, block);
    if (c->earlier && events.cursor.unit_ns > 0)
        c->unit_ns = c->window.from_ns % events.cursor.unit_ns == 0 ? events.cursor.unit_ns : 1;
    for (uh_heap_event event;
         uh_next_heap_event(&events, &event) && event.time_ns < c->window.to_ns;) {
        uint32_t origin = event.allocation.origin;
        if (!c->asked[block->track] &&
            !(origin < c->asked_origins->len && g_array_index(c->asked_origins, bool, origin)))
            continue;
        if (event.time_ns < c->window.from_ns) {
            remember(c->earlier, event);
        } else {
            begin_window(c);
            put(c, event);
        }
    }
}

void uh_rewrite_memory(uh_trace *trace, uh_window window, const uint32_t *track_ids,
                       const bool *asked, uh_writer *writer)
{
    g_autoptr(GArray) asked_origins = g_array_new(FALSE, TRUE, sizeof(bool));
    copying c = {trace, window, track_ids, asked, writer, .asked_origins = asked_origins};
    uh_read_stack_records(trace, copy_record, &c);
    end_stacks(&c);

    uh_loader loader = {};
    g_autoptr(GPtrArray) blocks = uh_heap_blocks(trace, window.to_ns);
    for (guint i = 0; i < blocks->len && !uh_writer_error(writer); i++) {
        const uh_block *block = g_ptr_array_index(blocks, i);
        if (track_ids[block->track] == 0)
            continue;
        if (track_ids[block->track] != c.block.track) {
            begin_window(&c);
            end_block(&c);
            c.earlier = g_tree_new_full(compare_allocations, nullptr, g_free, nullptr);
            c.unit_ns = 1;
            c.block = (uh_block){.kind = UH_BLOCK_MEMORY, .track = track_ids[block->track]};
        }
        copy_block(&c, &loader, block);
    }
    begin_window(&c);
    end_block(&c);

    uh_loader_free(&loader);
    uh_buffer_free(&c.records);
    for (size_t id = 0; id < UH_COUNT(c.columns.of); id++)
        uh_buffer_free(&c.columns.of[id]);
}
