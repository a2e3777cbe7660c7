#include "memtrace_pen.h"

#include <stdlib.h>
#include <string.h>

constexpr uint64_t START_US = UINT64_C(1700000000000000);

enum {
    PID = 4711,
    PACKET_SIZE = 32768,
    PACKET_MARGIN = 4200, /* for the header and the longest event */
    ID_BLOCK = 10000,
    SLOTS = 1 << 14,
    NO_SLOT = 0xffff,
    RECENT = 31,
};

enum {
    DESCRIBES,
    LOCATES,
    ALLOCATES,
    PROMOTES,
    COLLECTS,
    SHORT = 100,
};

typedef struct packet {
    uint8_t bytes[PACKET_SIZE];
    size_t size;
} packet;

typedef struct slot {
    uint64_t code;
    uint64_t used; /* the id of the allocation that last had it */
    uint16_t next;
} slot;

/* Numbers plus one, the latest first. */
typedef uint32_t recent[RECENT];

struct memtrace_pen {
    memtrace_file *file;
    uint16_t domain;
    packet locations;
    packet events;
    uint64_t begin_us;
    uint64_t end_us;
    uint64_t first_id;
    uint64_t next_id;
    uint16_t probed; /* a slot, and how it was when the packet began */
    slot probe;

    uint32_t stack[UINT8_MAX];
    size_t depth;
    slot slots[SLOTS];
    recent files;
    recent functions[RECENT]; /* in the order of the files */
    bool defined[];           /* by location */
};

/* ---- Packets ---- */

static void put(packet *p, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        p->bytes[p->size++] = (uint8_t)(value >> 8 * i);
}

static void put_elastic(packet *p, uint64_t value)
{
    size_t size = value <= 252 ? 1 : value <= UINT16_MAX ? 2 : value <= INT32_MAX ? 4 : 8;
    if (size > 1)
        put(p, 253 + size / 4, 1);
    put(p, value, size);
}

static void put_text(packet *p, const char *text)
{
    memcpy(p->bytes + p->size, text, strlen(text) + 1);
    p->size += strlen(text) + 1;
}

static void put_kind(packet *p, uint64_t kind, uint64_t time)
{
    put(p, kind << 25 | (START_US + time) % (1 << 25), 4);
}

static void write_packet(const memtrace_pen *pen, packet *body)
{
    memtrace_file *file = pen->file;
    bool has_events = body == &pen->events;
    size_t size = (file->version == 3 ? 68 : 66) + body->size;
    static packet header;
    header.size = 0;
    put(&header, 0xc1fc1fc1, 4);
    put(&header, 8 * size, 4);
    put(&header, START_US + pen->begin_us, 8);
    put(&header, START_US + (has_events ? pen->end_us : pen->begin_us), 8);
    put(&header, 0, 4);
    put(&header, file->version, 2);
    put(&header, PID, 8);
    put(&header, pen->domain, file->version == 3 ? 2 : 0);
    put(&header, has_events ? pen->probed : NO_SLOT, 2);
    put(&header, pen->probe.next, 2);
    put(&header, pen->probe.code, 8);
    put(&header, pen->first_id, 8);
    put(&header, has_events ? pen->next_id : pen->first_id, 8);
    if (body->size > 0) {
        fwrite(header.bytes, 1, header.size, file->stream);
        fwrite(body->bytes, 1, body->size, file->stream);
        file->size += size;
    }
    body->size = 0;
}

static void flush(memtrace_pen *pen)
{
    write_packet(pen, &pen->locations);
    write_packet(pen, &pen->events);
    pen->first_id = pen->next_id;
    pen->probed = (uint16_t)((pen->probed + 5413) % SLOTS);
    pen->probe = pen->slots[pen->probed];
}

static void draw_ids(memtrace_pen *pen)
{
    pen->first_id = pen->next_id = pen->file->ids;
    pen->file->ids += ID_BLOCK;
}

static void begin_event(memtrace_pen *pen, uint64_t kind, uint64_t time)
{
    if (pen->events.size > PACKET_SIZE - PACKET_MARGIN)
        flush(pen);
    if (pen->events.size == 0)
        pen->begin_us = time;
    pen->end_us = time;
    put_kind(&pen->events, kind, time);
}

void memtrace_begin(memtrace_file *file)
{
    static memtrace_pen pen;
    pen.file = file;
    packet *p = &pen.locations;
    double rate = 8.0 / MEMTRACE_SAMPLE_BYTES;
    uint64_t bits;
    memcpy(&bits, &rate, sizeof bits);
    put_kind(p, DESCRIBES, 0);
    put(p, bits, 8);
    put(p, 64, 1);
    put_text(p, "./compiler");
    put_text(p, "bench");
    put_text(p, "");
    put(p, PID, 8);
    put_text(p, "");
    write_packet(&pen, p);
}

memtrace_pen *memtrace_pen_new(memtrace_file *file, uint16_t domain)
{
    memtrace_pen *pen = calloc(1, sizeof *pen + file->locations * sizeof(bool));
    if (!pen)
        abort();
    pen->file = file;
    pen->domain = domain;
    draw_ids(pen);
    return pen;
}

void memtrace_pen_close(memtrace_pen *pen)
{
    flush(pen);
    free(pen);
}

/* ---- Locations ---- */

static uint64_t code_of(uint32_t location)
{
    return UINT64_C(0x55d0c0400000) + UINT64_C(24) * location;
}

/* Moves a number to the front, and returns where it was, or RECENT. */
static size_t bring_forward(recent list, uint32_t number)
{
    size_t rank = 0;
    while (rank < RECENT && list[rank] != number + 1)
        rank++;
    memmove(list + 1, list, (rank < RECENT ? rank : RECENT - 1) * sizeof *list);
    list[0] = number + 1;
    return rank;
}

static void put_frame(memtrace_pen *pen, memtrace_frame frame)
{
    size_t file = bring_forward(pen->files, frame.file);
    recent functions = {};
    if (file < RECENT)
        memcpy(functions, pen->functions[file], sizeof functions);
    size_t function = bring_forward(functions, frame.function);
    memmove(pen->functions + 1, pen->functions, (file - (file == RECENT)) * sizeof functions);
    memcpy(pen->functions[0], functions, sizeof functions);

    put(&pen->locations, frame.line | (uint64_t)file << 38 | (uint64_t)function << 43, 6);
    char name[64];
    snprintf(name, sizeof name, "src/typing/module_%u.ml", frame.file);
    if (file == RECENT)
        put_text(&pen->locations, name);
    snprintf(name, sizeof name, "Module_%u.transform_%u", frame.file, frame.function);
    if (function == RECENT)
        put_text(&pen->locations, name);
}

static void define(memtrace_pen *pen, uint32_t location)
{
    if (pen->locations.size > PACKET_SIZE - PACKET_MARGIN)
        write_packet(pen, &pen->locations);
    memtrace_frame frames[MEMTRACE_MAX_FRAMES];
    size_t count = pen->file->describe(location, frames);
    put_kind(&pen->locations, LOCATES, pen->begin_us);
    put(&pen->locations, code_of(location), 8);
    put(&pen->locations, count, 1);
    for (size_t i = 0; i < count; i++)
        put_frame(pen, frames[i]);
    pen->defined[location] = true;
}

/* ---- Events ---- */

/* A code may be in either of two slots, and else takes the one that has gone unused for longer. */
static uint16_t slot_for(const memtrace_pen *pen, uint64_t code)
{
    uint16_t one = (uint16_t)(code * UINT64_C(0x9e3779b97f4a7c15) >> 50);
    uint16_t other = (uint16_t)(code * UINT64_C(0xc2b2ae3d27d4eb4f) >> 50);
    const slot *a = &pen->slots[one];
    const slot *b = &pen->slots[other];
    return a->code == code || (b->code != code && a->used <= b->used) ? one : other;
}

/* Returns the number of items. */
static uint8_t put_calls(memtrace_pen *pen, const uint32_t *calls, const uint32_t *end)
{
    uint8_t count = 0;
    for (slot *latest = pen->slots; calls < end; count++) {
        uint32_t location = *calls++;
        uint64_t index = latest->next = slot_for(pen, code_of(location));
        latest = &pen->slots[index];
        latest->used = pen->next_id;
        if (latest->code != code_of(location)) {
            if (!pen->defined[location])
                define(pen, location);
            put(&pen->events, index << 2 | 3, 2);
            put(&pen->events, latest->code = code_of(location), 8);
            continue;
        }
        uint64_t run = 0;
        for (; calls < end && pen->slots[latest->next].code == code_of(*calls); calls++, run++) {
            latest = &pen->slots[latest->next];
            latest->used = pen->next_id;
        }
        put(&pen->events, index << 2 | (run < 2 ? run : 2), 2);
        put(&pen->events, run, run < 2 ? 0 : 1);
    }
    return count;
}

uint64_t memtrace_allocate(memtrace_pen *pen, uint64_t time, memtrace_block block,
                           const uint32_t *stack, size_t depth)
{
    packet *p = &pen->events;
    bool is_short = block.words <= 16 && block.samples == 1 && !block.is_major;
    begin_event(pen, is_short ? SHORT + block.words : ALLOCATES, time);
    if (!is_short) {
        put_elastic(p, block.words);
        put_elastic(p, block.samples);
        put(p, block.is_major, 1);
    }
    size_t keep = 0;
    while (keep < depth && keep < pen->depth && stack[keep] == pen->stack[keep])
        keep++;
    put_elastic(p, keep);
    size_t count_at = p->size;
    put(p, 0, is_short ? 1 : 2);
    p->bytes[count_at] = put_calls(pen, stack + keep, stack + depth);
    memcpy(pen->stack, stack, depth * sizeof *stack);
    pen->depth = depth;

    uint64_t id = pen->next_id++;
    if (pen->file->version == 3 && pen->next_id % ID_BLOCK == 0) {
        flush(pen);
        draw_ids(pen);
    }
    return id;
}

void memtrace_promote(memtrace_pen *pen, uint64_t time, uint64_t id)
{
    begin_event(pen, PROMOTES, time);
    put_elastic(&pen->events, pen->next_id - 1 - id);
}

void memtrace_collect(memtrace_pen *pen, uint64_t time, uint64_t id)
{
    begin_event(pen, COLLECTS, time);
    put_elastic(&pen->events, pen->next_id - 1 - id);
}
