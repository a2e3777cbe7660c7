#include "drain/ledger.h"

#include <errno.h>

void uh_ledger_define(uh_ledger *ledger, const uh_record *record)
{
    ledger->recorded.flawed |= uh_is_flaw(record);
    ledger->receiver.methods->define(ledger->receiver.self, record);
}

void uh_ledger_fail(uh_ledger *ledger, int error)
{
    ledger->receiver.methods->fail(ledger->receiver.self, error);
}

uint32_t uh_ledger_next_id(uh_ledger *ledger, uint32_t *count)
{
    if (*count < UH_MAX_ID)
        return ++*count;
    uh_ledger_fail(ledger, EOVERFLOW);
    return *count;
}

uint32_t uh_ledger_define_site(uh_ledger *ledger, struct uh_site_record site)
{
    if (!uh_grow(&ledger->name_hashes, &ledger->name_capacity, (size_t)ledger->sites + 2,
                 sizeof *ledger->name_hashes)) {
        uh_ledger_fail(ledger, ENOMEM);
        return 0;
    }
    if (site.id == 0)
        site.id = uh_ledger_next_id(ledger, &ledger->sites);
    ledger->name_hashes[site.id] = uh_hash(site.name);
    uh_ledger_define(ledger, &(uh_record){UH_RECORD_SITE, .site = site});
    return (uint32_t)site.id;
}

uint32_t uh_ledger_site(uh_ledger *ledger, struct uh_site_record site)
{
    uint64_t traits[] = {uh_hash(site.name), uh_hash(site.file), uh_hash(site.category),
                         (uint64_t)site.line, (uint64_t)site.kind};
    uint64_t key = uh_hash((uh_span){(const uint8_t *)traits, sizeof traits}) | 1;
    uint64_t *id = uh_table_place(&ledger->site_ids, key);
    if (!id) {
        uh_ledger_fail(ledger, ENOMEM);
        return 0;
    }
    site.id = 0;
    if (*id == 0)
        *id = uh_ledger_define_site(ledger, site);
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
    uint64_t *latest_ns = uh_table_place(&ledger->label_times, uh_hash(label.key) | 1);
    if (!latest_ns) {
        uh_ledger_fail(ledger, ENOMEM);
    } else if ((uint64_t)time_ns >= *latest_ns) {
        *latest_ns = (uint64_t)time_ns;
        uh_ledger_define(ledger, &(uh_record){UH_RECORD_LABEL, .label = label});
    }
}

void uh_ledger_gap(uh_ledger *ledger, struct uh_gap_record gap)
{
    uh_ledger_define(ledger, &(uh_record){UH_RECORD_GAP, .gap = gap});
}

void uh_ledger_tally(uh_ledger *ledger, uh_tally_kind kind, uint32_t site, int64_t amount)
{
    uint64_t *sum = uh_table_place(&ledger->tallies, (uint64_t)site << 32 | kind << 1 | 1);
    if (sum)
        *sum += (uint64_t)amount;
    else
        uh_ledger_fail(ledger, ENOMEM);
}

void uh_ledger_write_tallies(uh_ledger *ledger)
{
    for (size_t i = 0; i < ledger->tallies.capacity; i++) {
        struct uh_table_slot slot = ledger->tallies.slots[i];
        uh_record record = {
            UH_RECORD_TALLY,
            .tally = {(uint32_t)slot.key >> 1, (int64_t)(slot.key >> 32), (int64_t)slot.value}};
        if (slot.key)
            uh_ledger_define(ledger, &record);
    }
    uh_table_clear(&ledger->tallies);
}

void uh_ledger_free(uh_ledger *ledger)
{
    uh_table_clear(&ledger->locations);
    uh_table_clear(&ledger->site_ids);
    uh_free(ledger->name_hashes);
    uh_table_clear(&ledger->label_times);
    uh_table_clear(&ledger->tallies);
}
