#include "drain/sites.h"

#include <errno.h>

enum {
    LOST_SITES = 4096 /* past the highest known, that are taken to have been written over */
};

/* An entry of the catalog, out of the program's reach. */
typedef struct entry {
    uint32_t place; /* as in the ring's `entries` */
    bool changeable;
    struct uh_site_record site;
    uint8_t bytes[UH_ENTRY_MAX];
} entry;

uh_payload_type uh_copy_payload(const uint64_t *words, size_t count, uint8_t *bytes,
                                size_t capacity, size_t *size)
{
    uint64_t head = count > 0 ? *(const volatile uint64_t *)words : 0;
    *size = uh_payload_size(head);
    if (head == 0 || *size > capacity || uh_words_for(*size) >= count)
        return 0;
    memcpy(bytes, words + 1, *size);
    uh_payload_type type = head & 0xff;
    return uh_payload_head(type, (uh_span){bytes, *size}) == head ? type : 0;
}

/* Acquire: an entry is published by its place. */
static uint32_t place_of(const uh_sites *sites, uint32_t id)
{
    return id < UH_RING_SITES
               ? atomic_load_explicit(&sites->ring->entries[id], memory_order_acquire)
               : 0;
}

static bool read_entry(uh_sites *sites, uint32_t id, entry *e)
{
    e->place = place_of(sites, id);
    size_t word = (size_t)e->place - 1;
    size_t size;
    if (word >= UH_CATALOG_WORDS ||
        uh_copy_payload(sites->ring->catalog + word, UH_CATALOG_WORDS - word, e->bytes,
                        sizeof e->bytes, &size) != UH_PAYLOAD_RECORD)
        return false;
    uh_cursor cursor = uh_cursor_over((uh_span){e->bytes, size});
    uh_record record;
    if (!uh_take_record(&cursor, &record) || record.kind != UH_RECORD_SITE || record.site.id != id)
        return false;
    e->site = record.site;
    e->changeable = e->site.kind & UH_SITE_CHANGEABLE;
    e->site.kind &= ~UH_SITE_CHANGEABLE;
    sites->highest = (uint32_t)uh_max(sites->highest, id);
    return true;
}

/* Reads an entry, or makes up one. Returns false if no thread can have used the id. */
static bool describe(uh_sites *sites, uint32_t id, entry *e)
{
    if (read_entry(sites, id, e))
        return true;
    e->changeable = false;
    e->site = (struct uh_site_record){
        .name = uh_text(id == UH_OVERFLOW_SITE ? "(too many sites)" : "(name lost)")};
    return id != 0 && id <= sites->highest + LOST_SITES;
}

/* Tells the trace of an entry, and returns its id there. */
static uint32_t define(uh_sites *sites, uint32_t id, entry *e)
{
    if (e->site.kind == UH_SITE_KEY)
        e->site.kind = UH_SITE_COUNTER; /* only tallies name it */
    if (!e->changeable)
        return uh_ledger_site(sites->ledger, e->site);
    uint64_t *place = uh_table_place(&sites->changeable, id);
    if (place)
        *place = e->place;
    e->site.id = 0;
    return uh_ledger_define_site(sites->ledger, e->site);
}

void uh_sites_update(uh_sites *sites)
{
    /* Acquire: the entries that it counts are in place. */
    uint64_t changes = atomic_load_explicit(&sites->ring->changes, memory_order_acquire);
    if (changes == sites->changes)
        return;
    sites->changes = changes;
    uh_table_clear(&sites->name_places);
    sites->names.size = 0;
    for (size_t i = 0; i < sites->changeable.capacity; i++) {
        struct uh_table_slot *slot = &sites->changeable.slots[i];
        uint32_t id = (uint32_t)slot->key;
        entry e;
        if (id && place_of(sites, id) != slot->value && read_entry(sites, id, &e)) {
            slot->value = e.place;
            e.site.id = sites->ids[id];
            uh_ledger_define_site(sites->ledger, e.site);
        }
    }
}

static uint32_t learn(uh_sites *sites, uint32_t id)
{
    entry e;
    if (!describe(sites, id, &e))
        return 0;
    if (!uh_grow(&sites->ids, &sites->capacity, (size_t)id + 1, sizeof *sites->ids)) {
        uh_ledger_fail(sites->ledger, ENOMEM);
        return 0;
    }
    return sites->ids[id] = define(sites, id, &e);
}

uint32_t uh_sites_resolve(uh_sites *sites, uint32_t id)
{
    return id < sites->capacity && sites->ids[id] ? sites->ids[id] : learn(sites, id);
}

bool uh_sites_know(uh_sites *sites, uint32_t id)
{
    entry e;
    return read_entry(sites, id, &e);
}

static uint64_t learn_name(uh_sites *sites, uint32_t id)
{
    entry e;
    if (!describe(sites, id, &e))
        return 0;
    uint64_t offset = sites->names.size;
    uh_put_span(&sites->names, e.site.name);
    uint64_t *place = sites->names.failed ? NULL : uh_table_place(&sites->name_places, id);
    if (!place) {
        uh_ledger_fail(sites->ledger, ENOMEM);
        return 0;
    }
    return *place = offset + 1;
}

uh_span uh_sites_name(uh_sites *sites, uint32_t id)
{
    uint64_t place = uh_table_get(&sites->name_places, id);
    if (!place && (place = learn_name(sites, id)) == 0)
        return (uh_span){0};
    uh_cursor cursor = uh_cursor_over(uh_buffer_span(&sites->names));
    cursor.at += place - 1;
    return uh_take_span(&cursor);
}

void uh_sites_free(uh_sites *sites)
{
    uh_free(sites->ids);
    uh_table_clear(&sites->name_places);
    uh_buffer_free(&sites->names);
    uh_table_clear(&sites->changeable);
}
