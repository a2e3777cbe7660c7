/* A hash table from numbers other than 0 to numbers. One thread at a time. Zeroed, it is empty. */
#ifndef UH_FORMAT_TABLE_H
#define UH_FORMAT_TABLE_H

#include "format/hash.h"

typedef struct uh_table {
    struct uh_table_slot {
        uint64_t key; /* 0 if the slot is free */
        uint64_t value;
    } *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
} uh_table;

static inline size_t uh_table_home(const uh_table *table, uint64_t key)
{
    return (size_t)((key ^ key >> 29) * UH_GOLDEN_RATIO >> 32) & (table->capacity - 1);
}

/* Where a key is, or would go, in a table that has slots. */
static inline struct uh_table_slot *uh_table_slot(const uh_table *table, uint64_t key)
{
    size_t i = uh_table_home(table, key);
    while (!UH_LIKELY(table->slots[i].key == key) && table->slots[i].key != 0)
        i = (i + 1) & (table->capacity - 1);
    return &table->slots[i];
}

/* Has the processor fetch the slot of a key that will soon be needed. */
static inline void uh_table_expect(const uh_table *table, uint64_t key)
{
    if (table->capacity)
        UH_PREFETCH(&table->slots[uh_table_home(table, key)]);
}

/* A key's value, or 0. */
static inline uint64_t uh_table_get(const uh_table *table, uint64_t key)
{
    return table->capacity ? uh_table_slot(table, key)->value : 0;
}

/* Where a key's value is until the next change, which is 0 for a new key. NULL if memory runs out.
 */
uint64_t *uh_table_place(uh_table *table, uint64_t key);

void uh_table_remove(uh_table *table, uint64_t key);

/* Frees the memory, and leaves the table empty. */
void uh_table_clear(uh_table *table);

#endif
