#include "writer/stacks.h"

#include "format/heap.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    BLOCK_BYTES = 256 << 10,
    LINE_BYTES = 16 << 10,
    MOST_BLOCK_BYTES = 2 << 20,
};

static void fail(uh_stacks *stacks, int error)
{
    if (stacks->writer)
        uh_writer_fail(stacks->writer, error);
    else
        stacks->records.failed = true;
}

/* As many whole records as suit one block. */
static uh_span take_records(uh_cursor *cursor)
{
    const uint8_t *first = cursor->at;
    if (cursor->end - first <= MOST_BLOCK_BYTES)
        cursor->at = cursor->end;
    while (uh_cursor_more(cursor) && cursor->at - first < MOST_BLOCK_BYTES) {
        uh_take_varint(cursor);
        uh_take_span(cursor);
    }
    return (uh_span){first, (size_t)(cursor->at - first)};
}

static void end_line(uh_stacks *stacks)
{
    if (stacks->eldest.id == 0)
        return;
    stacks->eldest.descendants = uh_buffer_span(&stacks->descendants);
    uh_put_record(&stacks->records, &(uh_record){UH_RECORD_NODE, .node = stacks->eldest});
    stacks->records.failed |= stacks->descendants.failed;
    stacks->eldest.id = 0;
    stacks->descendants.size = 0;
}

void uh_stacks_flush(uh_stacks *stacks)
{
    end_line(stacks);
    if (!stacks->writer)
        return;
    if (stacks->records.failed)
        fail(stacks, ENOMEM);
    uh_cursor cursor = uh_cursor_over(uh_buffer_span(&stacks->records));
    while (uh_cursor_more(&cursor)) {
        uh_columns columns = {0};
        columns.of[UH_COLUMN_RECORDS] = take_records(&cursor);
        uh_writer_add_block(stacks->writer, (uh_block){.kind = UH_BLOCK_STACKS}, &columns);
    }
    stacks->records.size = 0;
}

static void put(uh_stacks *stacks, const uh_record *record)
{
    end_line(stacks);
    uh_put_record(&stacks->records, record);
    if (stacks->records.size >= BLOCK_BYTES)
        uh_stacks_flush(stacks);
}

static uint32_t next_id(uh_stacks *stacks, uint32_t *count)
{
    if (*count < UH_MAX_STACK_ID)
        return ++*count;
    fail(stacks, EOVERFLOW);
    return 0;
}

static uint32_t remember(uh_stacks *stacks, uh_table *table, uint64_t key, uint32_t id)
{
    uint64_t *place = uh_table_place(table, key);
    if (place)
        *place = id;
    else
        fail(stacks, ENOMEM);
    return id;
}

uint32_t uh_stacks_new_location(uh_stacks *stacks)
{
    return next_id(stacks, &stacks->locations);
}

void uh_stacks_add_frame(uh_stacks *stacks, struct uh_frame_record frame)
{
    put(stacks, &(uh_record){UH_RECORD_FRAME, .frame = frame});
}

void uh_stacks_add_code(uh_stacks *stacks, struct uh_frame_record frame, uint64_t offset)
{
    char name[256 + sizeof "+0x0123456789abcdef"];
    if (frame.function.size == 0) {
        size_t start = frame.module.size;
        while (start > 0 && frame.module.data[start - 1] != '/')
            start--;
        snprintf(name, sizeof name, "%.*s+0x%" PRIx64, (int)(frame.module.size - start),
                 (const char *)frame.module.data + start, offset);
        frame.function = uh_text(name);
    }
    uh_stacks_add_frame(stacks, frame);
}

/* Most nodes are made just after their parents. Those take four bytes each, next to each other,
 * where a table would take ten times that and miss the processor's cache. */
static uint32_t extend_chain(uh_stacks *stacks, uint32_t step)
{
    if (stacks->nodes >= stacks->chain_capacity &&
        !uh_grow(&stacks->chain, &stacks->chain_capacity, (size_t)stacks->nodes + 1,
                 sizeof *stacks->chain)) {
        fail(stacks, ENOMEM);
        return 0;
    }
    stacks->chain[stacks->nodes] = step;
    return next_id(stacks, &stacks->nodes);
}

static uint32_t node(uh_stacks *stacks, uint32_t parent, uint32_t location, uint32_t site)
{
    uint32_t step = location ? location << 1 : site << 1 | 1;
    uint32_t id;
    if (parent == stacks->nodes) {
        id = extend_chain(stacks, step);
    } else if (parent < stacks->chain_capacity && stacks->chain[parent] == step) {
        return parent + 1;
    } else {
        uint64_t key = (uint64_t)parent << 32 | step;
        id = (uint32_t)uh_table_get(&stacks->branches, key);
        if (UH_LIKELY(id))
            return id;
        id = remember(stacks, &stacks->branches, key, next_id(stacks, &stacks->nodes));
    }
    if (location && stacks->eldest.id && id == parent + 1 &&
        stacks->descendants.size < LINE_BYTES) {
        uh_put_varint(&stacks->descendants, location);
    } else {
        end_line(stacks);
        stacks->eldest = (struct uh_node_record){id, parent, location, .site = site};
    }
    return id;
}

uint32_t uh_stacks_call(uh_stacks *stacks, uint32_t parent, uint32_t location)
{
    return node(stacks, parent, location, 0);
}

uint32_t uh_stacks_zone(uh_stacks *stacks, uint32_t parent, uint32_t site)
{
    return node(stacks, parent, 0, site);
}

uint32_t uh_stacks_origin(uh_stacks *stacks, struct uh_origin_record origin)
{
    uint64_t key = uh_mix(uh_mix((uint64_t)origin.heap << 32 | (uint64_t)origin.track) ^
                          ((uint64_t)origin.stack << 32 | (uint64_t)origin.zones)) |
                   1;
    uint32_t id = (uint32_t)uh_table_get(&stacks->origin_ids, key);
    if (UH_LIKELY(id))
        return id;
    return remember(stacks, &stacks->origin_ids, key, uh_stacks_new_origin(stacks, origin));
}

uint32_t uh_stacks_new_origin(uh_stacks *stacks, struct uh_origin_record origin)
{
    origin.id = next_id(stacks, &stacks->origins);
    put(stacks, &(uh_record){UH_RECORD_ORIGIN, .origin = origin});
    return (uint32_t)origin.id;
}

void uh_stacks_close(uh_stacks *stacks)
{
    uh_stacks_flush(stacks);
    uh_free(stacks->chain);
    uh_table_clear(&stacks->branches);
    uh_table_clear(&stacks->origin_ids);
    uh_buffer_free(&stacks->records);
    uh_buffer_free(&stacks->descendants);
}
