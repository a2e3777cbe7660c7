#include "format/table.h"

static bool enlarge(uh_table *table)
{
    size_t capacity = table->capacity ? 2 * table->capacity : 16;
    uh_table larger = {uh_allocate(capacity * sizeof *larger.slots), capacity, table->count};
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].key)
            *uh_table_slot(&larger, table->slots[i].key) = table->slots[i];
    }
    uh_free(table->slots);
    *table = larger;
    return true;
}

uint64_t *uh_table_place(uh_table *table, uint64_t key)
{
    if (table->count >= table->capacity / 2 && !enlarge(table))
        return NULL;
    struct uh_table_slot *slot = uh_table_slot(table, key);
    table->count += slot->key == 0;
    slot->key = key;
    return &slot->value;
}

/* Later keys move back into the hole, unless that would put them before their home. */
void uh_table_remove(uh_table *table, uint64_t key)
{
    if (table->capacity == 0 || uh_table_slot(table, key)->key == 0)
        return;
    size_t mask = table->capacity - 1;
    size_t hole = (size_t)(uh_table_slot(table, key) - table->slots);
    for (size_t i = (hole + 1) & mask; table->slots[i].key; i = (i + 1) & mask) {
        if (((i - uh_table_home(table, table->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            table->slots[hole] = table->slots[i];
            hole = i;
        }
    }
    table->slots[hole] = (struct uh_table_slot){0};
    table->count--;
}

void uh_table_clear(uh_table *table)
{
    uh_free(table->slots);
    *table = (uh_table){0};
}
