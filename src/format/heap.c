#include "format/heap.h"

/* An op is an origin, above these and the kind of event. */
enum {
    KIND_MASK = 3,
    WAS_MOVED = 4,
    IS_SAMPLED = 8,
    ORIGIN_SHIFT = 4,

    /* What the columns of events hold here. */
    OPS = UH_COLUMN_OPS,
    STEPS = UH_COLUMN_BEGINS,
    AGES = UH_COLUMN_ENDS,
    SIZES = UH_COLUMN_RECORDS,
};

uh_heap_sampling uh_heap_sampling_of(const struct uh_heap_record *heap)
{
    double bytes = (double)uh_number_in(UH_VALUE_REAL, heap->sample_bytes);
    return (uh_heap_sampling){bytes > 0 && bytes < 0x1p62 ? bytes : 0,
                              (double)uh_max(heap->header_bytes, 0)};
}

static inline void put(uh_buffer *buffer, uint64_t value)
{
    if (UH_LIKELY(buffer->capacity - buffer->size >= UH_VARINT_MAX))
        buffer->size = (size_t)(uh_store_varint(buffer->data + buffer->size, value) - buffer->data);
    else
        uh_put_varint(buffer, value);
}

void uh_put_heap_event(uh_heap_columns *columns, const uh_heap_event *event, int64_t previous)
{
    const uh_allocation *a = &event->allocation;
    uh_buffer *of = columns->of;
    put(&of[OPS], (uint64_t)a->origin << ORIGIN_SHIFT | (a->samples ? IS_SAMPLED : 0U) |
                      (a->moved_to ? WAS_MOVED : 0U) | event->kind);
    put(&of[STEPS], (uint64_t)(event->time_ns - previous));
    put(&of[SIZES], a->size);
    if (a->samples)
        put(&of[SIZES], a->samples);
    if (event->kind != UH_HEAP_ALLOCATES)
        put(&of[AGES], (uint64_t)(event->time_ns - a->born_ns));
    if (a->moved_to) {
        put(&of[SIZES], a->moved_to);
        put(&of[AGES], (uint64_t)(event->time_ns - a->moved_ns));
    }
    if (event->kind == UH_HEAP_PROMOTES)
        put(&of[SIZES], event->to_heap);
}

uh_heap_cursor uh_heap_cursor_over(const uh_block *block, const uh_columns *columns)
{
    uh_heap_cursor cursor = {.now_ns = block->begin_ns, .end_ns = block->end_ns};
    for (size_t id = 0; id < UH_COUNT(cursor.of); id++)
        cursor.of[id] = uh_cursor_over(columns->of[id]);
    cursor.unit_ns = uh_take_unit(&cursor.of[UH_COLUMN_OPEN]);
    cursor.failed = cursor.of[UH_COLUMN_OPEN].failed;
    return cursor;
}

static uint32_t take_heap(uh_cursor *cursor)
{
    uint64_t heap = uh_take_varint(cursor);
    cursor->failed |= heap == 0 || heap > UH_MAX_ID;
    return (uint32_t)heap;
}

bool uh_take_heap_event(uh_heap_cursor *cursor, uh_heap_event *event)
{
    uh_cursor *of = cursor->of;
    if (cursor->failed || !uh_cursor_more(&of[OPS]))
        return false;
    uint64_t op = uh_take_varint(&of[OPS]);
    int64_t now_ns = cursor->now_ns +=
        uh_take_time(&of[STEPS], cursor->unit_ns, cursor->end_ns - cursor->now_ns);
    *event = (uh_heap_event){
        op & KIND_MASK, 0, now_ns, {(uint32_t)(op >> ORIGIN_SHIFT), .born_ns = now_ns}};

    uh_allocation *a = &event->allocation;
    a->size = uh_take_varint(&of[SIZES]);
    if (op & IS_SAMPLED)
        a->samples = uh_take_varint(&of[SIZES]);
    if (event->kind != UH_HEAP_ALLOCATES)
        a->born_ns -= uh_take_time(&of[AGES], cursor->unit_ns, now_ns);
    if (op & WAS_MOVED) {
        a->moved_to = take_heap(&of[SIZES]);
        a->moved_ns = now_ns - uh_take_time(&of[AGES], cursor->unit_ns, now_ns - a->born_ns);
    }
    if (event->kind == UH_HEAP_PROMOTES)
        event->to_heap = take_heap(&of[SIZES]);
    cursor->failed = (op & KIND_MASK) > UH_HEAP_FREES || op >> ORIGIN_SHIFT > UH_MAX_STACK_ID ||
                     of[OPS].failed || of[STEPS].failed || of[AGES].failed || of[SIZES].failed;
    return !cursor->failed;
}
