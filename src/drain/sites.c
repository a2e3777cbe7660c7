#include "drain/sites.h"

#include <errno.h>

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

static void remember_key(uh_sites *sites, uint32_t id, uh_span text)
{
    uint32_t place = (uint32_t)sites->keys.size + 1;
    uh_put_span(&sites->keys, text);
    if (!sites->keys.failed && uh_grow(&sites->key_places, &sites->key_capacity, (size_t)id + 1,
                                       sizeof *sites->key_places))
        sites->key_places[id] = place;
    else
        uh_writer_fail(sites->ledger->writer, ENOMEM);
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
    if (record.kind == UH_RECORD_SITE && record.site.id > sites->highest &&
        record.site.id >> UH_RING_SITE_BITS == 0) {
        sites->highest = (uint32_t)record.site.id;
        if (record.site.kind == UH_SITE_KEY)
            remember_key(sites, sites->highest, record.site.name);
        else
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

/* Reads the catalog as far as an id. Returns what to call that if it has no entry, or NULL if no
 * thread can have used it. */
static const char *search(uh_sites *sites, uint32_t id)
{
    if (id <= UH_OVERFLOW_SITE)
        return id ? "(too many sites)" : NULL;
    do
        uh_sites_update(sites);
    while (id > sites->highest && skip_damage(sites));
    return id <= sites->highest + LOST_SITES ? "(name lost)" : NULL;
}

static uint32_t known(const uint32_t *by_id, size_t capacity, uint32_t id)
{
    return id < capacity ? by_id[id] : 0;
}

uint32_t uh_sites_resolve(uh_sites *sites, uint32_t id)
{
    const char *stand_in = known(sites->ids, sites->capacity, id) ? NULL : search(sites, id);
    if (stand_in && !known(sites->ids, sites->capacity, id))
        remember(sites, id, uh_ledger_own_site(sites->ledger, UH_SITE_ZONE, stand_in));
    return known(sites->ids, sites->capacity, id);
}

uh_span uh_sites_key(uh_sites *sites, uint32_t id)
{
    const char *stand_in =
        known(sites->key_places, sites->key_capacity, id) ? NULL : search(sites, id);
    if (stand_in && !known(sites->key_places, sites->key_capacity, id))
        remember_key(sites, id, uh_text(stand_in));
    uint32_t place = known(sites->key_places, sites->key_capacity, id);
    if (!place)
        return (uh_span){0};
    uh_cursor cursor =
        uh_cursor_over((uh_span){sites->keys.data + place - 1, sites->keys.size - place + 1});
    return uh_take_span(&cursor);
}

void uh_sites_free(uh_sites *sites)
{
    uh_free(sites->ids);
    uh_free(sites->key_places);
    uh_buffer_free(&sites->keys);
}
