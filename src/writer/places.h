/* A table from the keys of live allocations to numbers other than 0. Most allocations die young, so
 * a key first goes to a small array that stays in the processor's cache, and to the large table
 * only when another needs its slot. One thread at a time. Zeroed, it is empty. */
#ifndef UH_WRITER_PLACES_H
#define UH_WRITER_PLACES_H

#include "format/table.h"

enum {
    UH_YOUNG_BITS = 12
};

typedef struct uh_places {
    struct uh_table_slot young[1 << UH_YOUNG_BITS];
    uh_table old;
} uh_places;

static inline struct uh_table_slot *uh_young_slot(uh_places *places, uint64_t key)
{
    return &places->young[key * UH_GOLDEN_RATIO >> (64 - UH_YOUNG_BITS)];
}

/* A key's value, or 0. */
static inline uint32_t uh_places_get(uh_places *places, uint64_t key)
{
    const struct uh_table_slot *slot = uh_young_slot(places, key);
    return (uint32_t)(slot->key == key ? slot->value : uh_table_get(&places->old, key));
}

/* Adds a key that is not there. Returns false if memory runs out. */
static inline bool uh_places_add(uh_places *places, uint64_t key, uint32_t value)
{
    struct uh_table_slot *slot = uh_young_slot(places, key);
    if (slot->key) {
        uint64_t *moved = uh_table_place(&places->old, slot->key);
        if (!moved)
            return false;
        *moved = slot->value;
    }
    *slot = (struct uh_table_slot){key, value};
    return true;
}

static inline void uh_places_remove(uh_places *places, uint64_t key)
{
    struct uh_table_slot *slot = uh_young_slot(places, key);
    if (slot->key == key)
        *slot = (struct uh_table_slot){0};
    else
        uh_table_remove(&places->old, key);
}

/* These have the processor fetch what getting or adding a key will soon need. */
static inline void uh_places_expect_get(uh_places *places, uint64_t key)
{
    if (uh_young_slot(places, key)->key != key)
        uh_table_expect(&places->old, key);
}

static inline void uh_places_expect_add(uh_places *places, uint64_t key)
{
    uh_table_expect(&places->old, uh_young_slot(places, key)->key);
}

#endif
