#include "format/record.h"

enum {
    MAX_FIELDS = 6
};

typedef struct field {
    uint8_t offset; /* in uh_record; 0 ends the list */
    bool is_text;
} field;

#define IS_TEXT(member) _Generic(((uh_record *)0)->member, uh_span: true, int64_t: false)
#define FIELD(member) {offsetof(uh_record, member), IS_TEXT(member)}

/* The stored order. New fields go at the end, where older readers ignore them. */
static const field layouts[][MAX_FIELDS + 1] = {
    [UH_RECORD_TRACE] = {FIELD(trace.wall_ns), FIELD(trace.monotonic_ns), FIELD(trace.host),
                         FIELD(trace.source)},
    [UH_RECORD_PROCESS] = {FIELD(process.id), FIELD(process.os_id), FIELD(process.name),
                           FIELD(process.build_id), FIELD(process.clock)},
    [UH_RECORD_TRACK] = {FIELD(track.id), FIELD(track.process), FIELD(track.kind),
                         FIELD(track.lane_of), FIELD(track.os_id), FIELD(track.name)},
    [UH_RECORD_SITE] = {FIELD(site.id), FIELD(site.kind), FIELD(site.line), FIELD(site.name),
                        FIELD(site.file), FIELD(site.category)},
    [UH_RECORD_LABEL] = {FIELD(label.key), FIELD(label.value)},
    [UH_RECORD_GAP] = {FIELD(gap.track), FIELD(gap.reason), FIELD(gap.begin_ns), FIELD(gap.end_ns),
                       FIELD(gap.events)},
    [UH_RECORD_TALLY] = {FIELD(tally.kind), FIELD(tally.site), FIELD(tally.amount)},
    [UH_RECORD_FINISH] = {FIELD(finish.complete), FIELD(finish.end_ns), FIELD(finish.signal)},
    [UH_RECORD_SETTING] = {FIELD(setting.kind), FIELD(setting.value), FIELD(setting.name),
                           FIELD(setting.process), FIELD(setting.time_ns)},
    [UH_RECORD_GREETING] = {FIELD(greeting.version), FIELD(greeting.wants_trace),
                            FIELD(greeting.text)},
    [UH_RECORD_HEAP] = {FIELD(heap.id), FIELD(heap.process), FIELD(heap.name),
                        FIELD(heap.sample_bytes), FIELD(heap.header_bytes)},
    [UH_RECORD_FRAME] = {FIELD(frame.location), FIELD(frame.line), FIELD(frame.function),
                         FIELD(frame.file), FIELD(frame.module)},
    [UH_RECORD_NODE] = {FIELD(node.id), FIELD(node.parent), FIELD(node.location), FIELD(node.site),
                        FIELD(node.descendants)},
    [UH_RECORD_ORIGIN] = {FIELD(origin.id), FIELD(origin.heap), FIELD(origin.track),
                          FIELD(origin.stack), FIELD(origin.zones)},
    [UH_NOTE_COUNTER] = {FIELD(counter.site), FIELD(counter.type), FIELD(counter.number)},
    [UH_NOTE_ARGUMENT] = {FIELD(argument.key), FIELD(argument.type), FIELD(argument.number),
                          FIELD(argument.text)},
    [UH_NOTE_MESSAGE] = {FIELD(message.text)},
    [UH_NOTE_BUDGET] = {FIELD(budget.ns)},
    [UH_NOTE_BOOKMARK] = {FIELD(message.text)},
    [UH_NOTE_FLOW] = {FIELD(flow.site), FIELD(flow.id), FIELD(flow.phase)},
    [UH_NOTE_ALLOCATED] = {FIELD(allocated.heap), FIELD(allocated.count), FIELD(allocated.bytes)},
};

/* Kind 0 has no fields, and stands for the unknown kinds. */
static const field *layout_of(uint64_t kind)
{
    return layouts[kind < UH_COUNT(layouts) ? kind : 0];
}

static uh_span text_of(const uh_record *record, const field *f)
{
    return uh_text_cut(*(const uh_span *)((const char *)record + f->offset), UH_MAX_TEXT);
}

static uint8_t *store_field(uint8_t *at, const uh_record *record, const field *f)
{
    if (!f->is_text)
        return uh_store_signed(at, *(const int64_t *)((const char *)record + f->offset));
    uh_span text = text_of(record, f);
    at = uh_store_varint(at, text.size);
    if (text.size > 0)
        memcpy(at, text.data, text.size);
    return at + text.size;
}

uh_record uh_counter_note(uint32_t site, double value)
{
    uh_record note = {UH_NOTE_COUNTER, .counter = {.site = site, .type = UH_VALUE_REAL}};
    if (value >= -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value) {
        note.counter.type = UH_VALUE_INTEGER;
        note.counter.number = (int64_t)value;
    } else {
        memcpy(&note.counter.number, &value, sizeof value);
    }
    return note;
}

size_t uh_record_bound(const uh_record *record)
{
    size_t bound = (size_t)2 * UH_VARINT_MAX;
    for (const field *f = layout_of(record->kind); f->offset; f++)
        bound += UH_VARINT_MAX + (f->is_text ? text_of(record, f).size : 0);
    return bound;
}

uint8_t *uh_record_store(uint8_t *at, const uh_record *record)
{
    at = uh_store_varint(at, record->kind);

    /* The size precedes the fields, so they are written past its longest form and moved up. */
    uint8_t *fields = at + UH_VARINT_MAX;
    uint8_t *end = fields;
    for (const field *f = layout_of(record->kind); f->offset; f++)
        end = store_field(end, record, f);
    size_t size = (size_t)(end - fields);
    at = uh_store_varint(at, size);
    memmove(at, fields, size);
    return at + size;
}

void uh_put_record(uh_buffer *buffer, const uh_record *record)
{
    uint8_t *at = uh_buffer_reserve(buffer, uh_record_bound(record));
    if (at)
        buffer->size = (size_t)(uh_record_store(at, record) - buffer->data);
}

bool uh_take_record(uh_cursor *cursor, uh_record *record)
{
    if (!uh_cursor_more(cursor))
        return false;
    uint64_t kind = uh_take_varint(cursor);
    uh_cursor fields = uh_cursor_over(uh_take_span(cursor));

    memset(record, 0, sizeof *record);
    record->kind = kind <= INT32_MAX ? (uh_record_kind)kind : 0;
    for (const field *f = layout_of(kind); f->offset && uh_cursor_more(&fields); f++) {
        void *member = (char *)record + f->offset;
        if (f->is_text)
            *(uh_span *)member = uh_take_span(&fields);
        else
            *(int64_t *)member = uh_take_signed(&fields);
    }
    cursor->failed |= fields.failed;
    return !cursor->failed;
}
