#include "recorder/named.h"

#include "recorder/arena.h"
#include "recorder/events.h"
#include "recorder/registry.h"

#include <errno.h>

enum {
    SLOT_BITS = 18,
    SLOTS = 1 << SLOT_BITS,
    NAME_LIMIT = SLOTS / 2,
};

typedef struct name {
    uh_site site;
    uint64_t context; /* the place's id, the naming and the size */
    uint8_t text[];   /* as it was given */
} name;

/* Nothing is ever taken out. Acquire and release: a slot publishes its name. */
static _Atomic(_Atomic(name *) *) slots;
static atomic_uint name_count;

static uint64_t load(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* The last 8 bytes of a text or, of a shorter one, a word that holds each of its bytes. */
static inline uint64_t last_word(uh_span text)
{
    const uint8_t *end = text.data + text.size;
    if (text.size >= 8)
        return load(end - 8, 8);
    if (text.size >= 4)
        return load(text.data, 4) << 32 | load(end - 4, 4);
    return text.size > 0
               ? (uint64_t)text.data[0] << 16 | (uint64_t)text.data[text.size / 2] << 8 | end[-1]
               : 0;
}

/* Names are short, and for those these two take a fraction of the time of uh_hash and memcmp. */

static inline size_t home_of(uint64_t context, uh_span text)
{
    uint64_t hash = context * UH_GOLDEN_RATIO;
    for (size_t at = 0; at + 8 < text.size; at += 8)
        hash = (hash ^ hash >> 32 ^ load(text.data + at, 8)) * UH_GOLDEN_RATIO;
    hash = (hash ^ hash >> 32 ^ last_word(text)) * UH_GOLDEN_RATIO;
    return (size_t)((hash ^ hash >> 32) * UH_GOLDEN_RATIO >> (64 - SLOT_BITS));
}

static inline bool matches(const name *n, uint64_t context, uh_span text)
{
    if (n->context != context)
        return false;
    uint64_t difference = last_word(text) ^ last_word((uh_span){n->text, text.size});
    for (size_t at = 0; at + 8 < text.size; at += 8)
        difference |= load(text.data + at, 8) ^ load(n->text + at, 8);
    return difference == 0;
}

static inline uint64_t context_of(uint32_t place_id, uh_naming naming, uh_span text)
{
    return (uint64_t)place_id << 32 | text.size << 2 | naming;
}

/* Returns the name, or NULL with `*slot` where it would go. */
static inline name *find(_Atomic(name *) *table, uint64_t context, uh_span text, size_t *slot)
{
    for (*slot = home_of(context, text);; *slot = (*slot + 1) % SLOTS) {
        name *n = atomic_load_explicit(&table[*slot], memory_order_acquire);
        if (!n || UH_LIKELY(matches(n, context, text)))
            return n;
    }
}

static _Atomic(name *) *need_table(void)
{
    _Atomic(name *) *table = slots;
    _Atomic(name *) *fresh = table ? NULL : uh_os_map(SLOTS * sizeof *fresh, true);
    if (fresh && !atomic_compare_exchange_strong(&slots, &table, fresh))
        uh_os_unmap((void *)fresh, SLOTS * sizeof *fresh);
    return slots;
}

/* NULL if there is no room. */
static name *make(uh_ring *ring, const uh_site *place, uh_span text, uh_naming naming)
{
    /* A unit of UTF-16 makes at most 3 bytes. */
    size_t utf8_size = (size_t)uh_min((int64_t)(naming == UH_NAMING_UTF16 ? text.size / 2 * 3 : 0),
                                      UH_RING_TEXT_MAX);
    name *n =
        name_count < NAME_LIMIT ? uh_arena_take(sizeof *n + text.size + 1 + utf8_size + 1) : NULL;
    if (!n)
        return NULL;
    name_count++;
    memcpy(n->text, text.data, text.size);
    uint8_t *utf8 = n->text;
    if (naming == UH_NAMING_UTF16) {
        utf8 += text.size + 1;
        uh_text_from_utf16(text, utf8, utf8_size);
    }
    /* The place may be unloaded, but by then its file is in the catalog. */
    n->site = place ? uh_registry_place(place) : (uh_site){0};
    n->site.name = (const char *)utf8;
    uh_register(ring, &n->site, naming == UH_NAMING_FIBER ? UH_SITE_SWITCH : UH_SITE_ZONE);
    return n;
}

static uh_site *add(uh_site *place, uh_span text, uh_naming naming)
{
    static uh_site overflow = {.id = UH_OVERFLOW_SITE};
    uh_ring *ring = uh_recording_ring();
    if (!ring)
        return NULL;
    uint32_t place_id = place ? uh_site_id(place) : 0;
    if (place && !place_id)
        place_id = uh_register(ring, place, UH_SITE_ZONE);
    uint64_t context = context_of(place_id, naming, text);

    _Atomic(name *) *table = need_table();
    size_t slot;
    for (name *made = NULL; table;) {
        name *n = find(table, context, text, &slot);
        if (n)
            return &n->site;
        made = made ? made : make(ring, place, text, naming);
        if (!made || uh_site_id(&made->site) == UH_OVERFLOW_SITE)
            break;
        made->context = context;
        if (atomic_compare_exchange_strong(&table[slot], &n, made))
            return &made->site;
    }
    /* The catalog may be what is full, and then no further name is worth making. */
    name_count = NAME_LIMIT;
    uh_process_count_mishap(ring, place_id, UH_TALLY_NAMELESS);
    return &overflow;
}

uh_site *uh_named_site(uh_site *place, const void *text, size_t size, uh_naming naming)
{
    /* What lies past the limit of a text is enough to tell where to cut it. */
    size_t limit =
        (naming == UH_NAMING_UTF16 ? 2 : 1) * (size_t)(UH_RING_TEXT_MAX + UH_CHARACTER_MAX);
    uh_span span = {text, size < limit ? size : limit};
    _Atomic(name *) *table = atomic_load_explicit(&slots, memory_order_acquire);
    uint32_t place_id = place ? uh_site_id(place) : 0;
    size_t slot;
    name *n = table && (place_id || !place)
                  ? find(table, context_of(place_id, naming, span), span, &slot)
                  : NULL;
    if (UH_LIKELY(n))
        return &n->site;
    int saved_errno = errno;
    uh_site *site = add(place, span, naming);
    errno = saved_errno;
    return site;
}
