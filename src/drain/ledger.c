#include "drain/ledger.h"

#include "format/hash.h"

#include <errno.h>

static struct uh_table_slot *slot_for(const uh_table *table, uint64_t key)
{
    for (size_t i = (size_t)(key * 0x9e3779b97f4a7c15U >> 32);; i++) {
        struct uh_table_slot *slot = &table->slots[i & (table->capacity - 1)];
        if (slot->key == key || slot->key == 0)
            return slot;
    }
}

/* Where a key's value is, which is 0 for a new key. NULL if memory runs out. */
static uint64_t *value_of(uh_table *table, uint64_t key)
{
    if (table->count >= table->capacity / 2) {
        size_t capacity = table->capacity ? 2 * table->capacity : 16;
        uh_table larger = {uh_allocate(capacity * sizeof *larger.slots), capacity, table->count};
        if (!larger.slots)
            return NULL;
        for (size_t i = 0; i < table->capacity; i++) {
            if (table->slots[i].key)
                *slot_for(&larger, table->slots[i].key) = table->slots[i];
        }
        uh_free(table->slots);
        *table = larger;
    }
    struct uh_table_slot *slot = slot_for(table, key);
    table->count += slot->key == 0;
    slot->key = key;
    return &slot->value;
}

uint32_t uh_ledger_next_id(uh_ledger *ledger, uint32_t *count)
{
    if (*count < UH_MAX_ID)
        return ++*count;
    uh_writer_fail(ledger->writer, EOVERFLOW);
    return *count;
}

uint32_t uh_ledger_site(uh_ledger *ledger, struct uh_site_record site)
{
    uint64_t traits[] = {uh_hash(site.name), uh_hash(site.file), (uint64_t)site.line,
                         (uint64_t)site.kind};
    uint64_t key = uh_hash((uh_span){(const uint8_t *)traits, sizeof traits}) | 1;
    uint64_t *id = value_of(&ledger->site_ids, key);
    if (!id || !uh_grow(&ledger->name_hashes, &ledger->name_capacity, (size_t)ledger->sites + 2,
                        sizeof *ledger->name_hashes)) {
        uh_writer_fail(ledger->writer, ENOMEM);
        return 0;
    }
    if (*id == 0) {
        *id = uh_ledger_next_id(ledger, &ledger->sites);
        ledger->name_hashes[*id] = traits[0];
        site.id = (int64_t)*id;
        uh_writer_define(ledger->writer, &(uh_record){UH_RECORD_SITE, .site = site});
    }
    return (uint32_t)*id;
}

uint32_t uh_ledger_own_site(uh_ledger *ledger, uh_site_kind kind, const char *name)
{
    return uh_ledger_site(ledger, (struct uh_site_record){.kind = kind, .name = uh_text(name)});
}

bool uh_ledger_same_name(const uh_ledger *ledger, uint32_t site, uint32_t other)
{
    return site == other || ledger->name_hashes[site] == ledger->name_hashes[other];
}

void uh_ledger_label(uh_ledger *ledger, struct uh_label_record label, int64_t time_ns)
{
    uint64_t *latest_ns = value_of(&ledger->label_times, uh_hash(label.key) | 1);
    if (!latest_ns) {
        uh_writer_fail(ledger->writer, ENOMEM);
    } else if ((uint64_t)time_ns >= *latest_ns) {
        *latest_ns = (uint64_t)time_ns;
        uh_writer_define(ledger->writer, &(uh_record){UH_RECORD_LABEL, .label = label});
    }
}

void uh_ledger_gap(uh_ledger *ledger, struct uh_gap_record gap)
{
    ledger->recorded.flawed = true;
    uh_writer_define(ledger->writer, &(uh_record){UH_RECORD_GAP, .gap = gap});
}

void uh_ledger_tally(uh_ledger *ledger, uh_tally_kind kind, uint32_t site, int64_t amount)
{
    ledger->recorded.flawed |= kind != UH_TALLY_WAIT;
    uint64_t *sum = value_of(&ledger->tallies, (uint64_t)site << 32 | kind << 1 | 1);
    if (sum)
        *sum += (uint64_t)amount;
    else
        uh_writer_fail(ledger->writer, ENOMEM);
}

void uh_ledger_write_tallies(uh_ledger *ledger)
{
    for (size_t i = 0; i < ledger->tallies.capacity; i++) {
        struct uh_table_slot slot = ledger->tallies.slots[i];
        uh_record record = {
            UH_RECORD_TALLY,
            .tally = {(uint32_t)slot.key >> 1, (int64_t)(slot.key >> 32), (int64_t)slot.value}};
        if (slot.key)
            uh_writer_define(ledger->writer, &record);
    }
    uh_free(ledger->tallies.slots);
    ledger->tallies = (uh_table){0};
}

void uh_ledger_free(uh_ledger *ledger)
{
    uh_free(ledger->site_ids.slots);
    uh_free(ledger->name_hashes);
    uh_free(ledger->label_times.slots);
    uh_free(ledger->tallies.slots);
}
