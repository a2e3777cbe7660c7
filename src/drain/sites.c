#include "drain/sites.h"

#include <errno.h>
#include <stdlib.h>

enum {
    SEARCH_WORDS = 1 << 16, /* for the next sound entry, after one that was written over */
    LOST_SITES = 4096,      /* past the highest known, that are taken to have been written over */
};

uh_payload_type uh_copy_payload(const uint64_t *words, size_t count, uint8_t *bytes,
                                size_t capacity, size_t *size)
{
    /* Acquire: an entry of the catalog is published by its head. */
    uint64_t head = count > 0 ? __atomic_load_n(words, __ATOMIC_ACQUIRE) : 0;
    *size = uh_payload_size(head);
    if (head == 0 || *size > capacity || uh_words_for(*size) >= count)
        return 0;
    memcpy(bytes, words + 1, *size);
    uh_payload_type type = head & 0xff;
    return uh_payload_head(type, (uh_span){bytes, *size}) == head ? type : 0;
}

static uint32_t remember(uh_sites *sites, uint32_t id, uint32_t in_trace)
{
    if (!uh_grow(&sites->ids, &sites->capacity, (size_t)id + 1, sizeof *sites->ids)) {
        uh_writer_fail(sites->ledger->writer, ENOMEM);
        return 0;
    }
    return sites->ids[id] = in_trace;
}

static bool take_entry(uh_sites *sites, size_t word)
{
    uint8_t bytes[UH_ENTRY_MAX];
    size_t size;
    if (uh_copy_payload(sites->ring->catalog + word, UH_CATALOG_WORDS - word, bytes, sizeof bytes,
                        &size) != UH_PAYLOAD_RECORD)
        return false;
    sites->next_word = word + 1 + uh_words_for(size);

    uh_cursor cursor = uh_cursor_over((uh_span){bytes, size});
    uh_record record;
    if (!uh_take_record(&cursor, &record))
        return true;
    if (record.kind == UH_RECORD_LABEL)
        uh_writer_define(sites->ledger->writer, &record);
    if (record.kind == UH_RECORD_SITE && record.site.id > sites->highest &&
        record.site.id >> UH_RING_SITE_BITS == 0) {
        sites->highest = (uint32_t)record.site.id;
        remember(sites, sites->highest, uh_ledger_site(sites->ledger, record.site));
    }
    return true;
}

void uh_sites_update(uh_sites *sites)
{
    while (take_entry(sites, sites->next_word))
        continue;
}

/* Skips the entries that were written over. Returns false if no sound one follows them. */
static bool skip_damage(uh_sites *sites)
{
    size_t end = (size_t)uh_min((int64_t)sites->next_word + SEARCH_WORDS, UH_CATALOG_WORDS);
    for (size_t word = sites->next_word; word < end; word++) {
        if (take_entry(sites, word))
            return true;
    }
    return false;
}

uint32_t uh_sites_resolve(uh_sites *sites, uint32_t id)
{
    if (id < sites->capacity && sites->ids[id])
        return sites->ids[id];
    if (id == UH_OVERFLOW_SITE)
        return remember(sites, id,
                        uh_ledger_own_site(sites->ledger, UH_SITE_ZONE, "(too many sites)"));
    if (id == 0)
        return 0;

    do
        uh_sites_update(sites);
    while (id > sites->highest && skip_damage(sites));
    if (id < sites->capacity && sites->ids[id])
        return sites->ids[id];
    if (id > sites->highest + LOST_SITES)
        return 0;
    return remember(sites, id, uh_ledger_own_site(sites->ledger, UH_SITE_ZONE, "(name lost)"));
}

void uh_sites_free(uh_sites *sites)
{
    free(sites->ids);
}
