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
    uint32_t location; /* 0 until the slot is first filled, when it holds the code 0 */
    uint16_t next;
} slot;

struct uh_backtraces {
    uh_locations *locations;
    uint64_t *hashes; /* of the latest backtrace, up to each depth from 0 */
    size_t capacity;
    size_t depth;

    slot slots[SLOTS];
    uint64_t codes[SLOTS];
};

uh_backtraces *uh_backtraces_new(uh_locations *locations)
{
    uh_backtraces *b = g_new0(uh_backtraces, 1);
    b->locations = locations;
    b->capacity = 1;
    b->hashes = g_new0(uint64_t, b->capacity);
    return b;
}

void uh_backtraces_free(uh_backtraces *backtraces)
{
    g_free(backtraces->hashes);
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

/* Makes room for one more item, after `depth` and `count` locations of the list. */
static inline void make_room(uh_backtraces *b, size_t depth, uh_backtrace_list *list, size_t count)
{
    if (!UH_LIKELY(depth + LONGEST_ITEM < b->capacity))
        b->hashes = g_renew(uint64_t, b->hashes, b->capacity = 2 * (depth + LONGEST_ITEM));
    if (!UH_LIKELY(count + LONGEST_ITEM <= list->location_capacity))
        list->locations = g_renew(uint32_t, list->locations,
                                  list->location_capacity = 2 * (count + LONGEST_ITEM));
}

/* Writes an item's locations, and a hash for each after the one given. Returns how many. */
static inline size_t take_item(uh_backtraces *b, uint16_t *latest, uh_fields *fields,
                               uint32_t *locations, uint64_t *hashes)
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

    uint64_t hash = *hashes;
    for (uint64_t i = 0; i <= run; i++) {
        slot s = b->slots[index];
        locations[i] = UH_LIKELY(s.location) ? s.location : uh_location_of(b->locations, 0);
        hashes[i + 1] = hash = extend(hash, locations[i]);
        *latest = index;
        index = s.next;
    }
    return run + 1;
}

/* A writer that has run out of room for a backtrace still counts on all of it for the next. That
 * one cannot be known then, and only its effect on the cache is kept. */
void uh_take_backtrace(uh_backtraces *backtraces, uint64_t keep, size_t items, uint32_t heap,
                       uh_fields *fields, uh_backtrace_list *list)
{
    size_t kept = MIN(keep, backtraces->depth);
    size_t depth = kept;
    uint16_t latest = 0;
    for (size_t i = 0; i < items && !fields->cursor.failed; i++) {
        size_t count = list->location_count + depth - kept;
        make_room(backtraces, depth, list, count);
        depth += take_item(backtraces, &latest, fields, list->locations + count,
                           backtraces->hashes + depth);
        depth = MIN(depth, UH_MAX_DEPTH);
    }
    backtraces->depth = depth = keep == kept ? depth : kept;

    if (list->count == list->capacity)
        list->backtraces =
            g_renew(uh_backtrace, list->backtraces, list->capacity = 2 * list->count + 1);
    list->backtraces[list->count++] = (uh_backtrace){extend(backtraces->hashes[depth], heap) | 1,
                                                     (uint32_t)kept, (uint32_t)depth};
    list->location_count += depth - kept;
}
