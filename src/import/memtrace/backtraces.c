/* Finding the node for each call would miss the processor's cache each time. So a backtrace is
 * known by a hash that grows with it, and nodes are found only for one that is new. */
#include "import/memtrace/backtraces.h"

enum {
    SLOTS = 1 << 14,
    NO_SLOT = 0xffff,
    LONGEST_ITEM = 256, /* in locations */

    /* An item is a slot above a tag. Tags 0 and 1 are the number of predictions that follow. */
    TAG_BITS = 2,
    TAG_MASK = 3,
    TAG_LONG_RUN = 2,
    TAG_NEW_CODE = 3,
};

typedef struct slot {
    uint32_t location; /* 0 until the slot is first filled */
    uint16_t next;
} slot;

typedef struct call {
    uint64_t hash; /* of the backtrace up to here */
    uint32_t location;
    uint32_t node;
} call;

struct uh_backtraces {
    uh_locations *locations;
    uint32_t track;
    uh_table origins; /* by the hash of a backtrace and a heap */

    call *calls; /* the first is a root that stands for no call */
    size_t capacity;
    size_t depth;
    size_t known; /* the depth up to which they have their nodes */

    slot slots[SLOTS];
    uint64_t codes[SLOTS];
};

uh_backtraces *uh_backtraces_new(uh_locations *locations, uint32_t track)
{
    uh_backtraces *b = g_new0(uh_backtraces, 1);
    b->locations = locations;
    b->track = track;
    b->capacity = 1;
    b->calls = g_new0(call, b->capacity);
    return b;
}

void uh_backtraces_free(uh_backtraces *backtraces)
{
    uh_table_clear(&backtraces->origins);
    g_free(backtraces->calls);
    g_free(backtraces);
}

bool uh_backtraces_agree(const uh_backtraces *backtraces, struct uh_cache_probe probe)
{
    return probe.slot == NO_SLOT ||
           (probe.slot < SLOTS && backtraces->slots[probe.slot].next == probe.next &&
            backtraces->codes[probe.slot] == probe.code);
}

static inline uint64_t extend(uint64_t hash, uint32_t number)
{
    hash = (hash + number + 1) * UH_GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

/* Writes the calls of one item after `depth`, and returns the depth of the last. */
static inline size_t take_item(uh_backtraces *b, size_t depth, uint16_t *latest, uh_fields *fields)
{
    uint64_t item = uh_take_field(fields, 2);
    uint16_t index = b->slots[*latest].next = (uint16_t)(item >> TAG_BITS);
    uint64_t run = item & TAG_MASK;
    if (run == TAG_NEW_CODE) {
        b->codes[index] = uh_take_field(fields, 8);
        b->slots[index].location = uh_location_of(b->locations, b->codes[index]);
        run = 0;
    } else if (run == TAG_LONG_RUN) {
        run = uh_take_field(fields, 1);
    }

    if (!UH_LIKELY(depth + LONGEST_ITEM < b->capacity)) {
        b->capacity = 2 * (depth + LONGEST_ITEM);
        b->calls = g_renew(call, b->calls, b->capacity);
    }
    call *calls = b->calls + depth;
    uint64_t hash = calls->hash;
    for (uint64_t i = 0; i <= run; i++) {
        slot s = b->slots[index];
        hash = extend(hash, s.location);
        calls[i + 1].hash = hash;
        calls[i + 1].location = s.location;
        *latest = index;
        index = s.next;
    }
    return MIN(depth + run + 1, UH_MAX_DEPTH);
}

/* A writer that has run out of room for a backtrace still counts on all of it for the next. That
 * one cannot be known then, and only its effect on the cache is kept. */
void uh_take_backtrace(uh_backtraces *backtraces, uint64_t keep, size_t count, uh_fields *fields)
{
    bool is_known = keep <= backtraces->depth;
    size_t depth = is_known ? keep : backtraces->depth;
    backtraces->known = MIN(backtraces->known, depth);
    uint16_t latest = 0;
    for (size_t i = 0; i < count && !fields->cursor.failed; i++)
        depth = take_item(backtraces, depth, &latest, fields);
    if (is_known)
        backtraces->depth = depth;
}

static uint32_t find_origin(uh_backtraces *b, uint32_t heap)
{
    uh_stacks *stacks = b->locations->stacks;
    for (; b->known < b->depth; b->known++) {
        call *c = &b->calls[b->known + 1];
        uint32_t location = c->location ? c->location : uh_location_of(b->locations, 0);
        c->node = uh_stacks_call(stacks, c[-1].node, location);
    }
    return uh_stacks_origin(stacks, (struct uh_origin_record){.heap = heap,
                                                              .track = b->track,
                                                              .stack = b->calls[b->depth].node});
}

uint32_t uh_backtrace_origin(uh_backtraces *backtraces, uint32_t heap)
{
    uint64_t key = extend(backtraces->calls[backtraces->depth].hash, heap) | 1;
    uint32_t origin = (uint32_t)uh_table_get(&backtraces->origins, key);
    if (UH_LIKELY(origin))
        return origin;
    origin = find_origin(backtraces, heap);
    uint64_t *place = uh_table_place(&backtraces->origins, key);
    if (place)
        *place = origin;
    return origin;
}
