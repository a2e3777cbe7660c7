#include "recorder/registry.h"

#include "recorder/arena.h"
#include "recorder/process.h"

#define UNNAMED "(unnamed)"

enum {
    PREFAULTED_WORDS = 1 << 17,
    KIND_MASK = UH_SITE_CHANGEABLE - 1,
};

/* A site from uh_site_new. Its fields are sequentially consistent, so of a thread that changes it
 * and one that registers it, at least one sees what the other did. */
typedef struct changeable_site {
    uh_site site;
    _Atomic(const char *) name;
    _Atomic(const char *) file;
    atomic_uint line;
    atomic_uint revision;
} changeable_site;

/* The counts are relaxed, as they only have to give each taker its own. */
static struct {
    atomic_uint sites; /* that have been given ids, which start after UH_OVERFLOW_SITE */
    atomic_size_t words;

    uint64_t *inherited; /* words of the catalog, and then entries */
} registry;

/* ---- Entries ---- */

/* Returns false if there is no room. */
static bool reserve(size_t words, size_t *first)
{
    *first = atomic_load_explicit(&registry.words, memory_order_relaxed);
    while (words <= UH_CATALOG_WORDS - *first) {
        if (atomic_compare_exchange_weak_explicit(&registry.words, first, *first + words,
                                                  memory_order_acquire, memory_order_relaxed))
            return true;
    }
    return false;
}

/* It is encoded in place, since a fiber or a signal handler may have little stack. */
static bool write_entry(uh_ring *ring, const struct uh_site_record *site)
{
    uh_record record = {UH_RECORD_SITE, .site = *site};
    size_t words = 1 + uh_words_for(uh_record_bound(&record));
    size_t first;
    if (!reserve(words, &first))
        return false;
    uint8_t *bytes = (uint8_t *)&ring->catalog[first + 1];
    uh_span payload = {bytes, (size_t)(uh_record_store(bytes, &record) - bytes)};
    ring->catalog[first] = uh_payload_head(UH_PAYLOAD_RECORD, payload);
    ring->entries[site->id] = (uint32_t)first + 1;

    /* What was not needed goes back, unless more has been reserved since. Release, as it was used
     * for a moment. */
    atomic_compare_exchange_strong_explicit(&registry.words, &(size_t){first + words},
                                            first + 1 + uh_words_for(payload.size),
                                            memory_order_release, memory_order_relaxed);
    return true;
}

static uh_span ring_text(const char *text)
{
    return uh_text_start(text, UH_RING_TEXT_MAX);
}

/* Writes an entry from `text`, and ties the site to the setting that concerns it. */
static bool describe(uh_ring *ring, uh_site *site, const uh_site *text, uint32_t id, uint32_t flags)
{
    struct uh_site_record record = {id,
                                    flags,
                                    text->line,
                                    ring_text(text->name),
                                    ring_text(text->file),
                                    ring_text(text->category)};
    uint32_t slot = 0;
    if ((flags & KIND_MASK) == UH_SITE_FRAME)
        slot = uh_setting_slot(&ring->settings, UH_SETTING_BUDGET, record.name);
    else if (record.category.size > 0)
        slot = uh_setting_slot(&ring->settings, UH_SETTING_HIDDEN, record.category);
    atomic_store_explicit(uh_site_field(&site->setting), slot, memory_order_relaxed);
    return id < UH_RING_SITES && write_entry(ring, &record);
}

/* A slower thread may write a stale entry over a newer one, but then it goes round again. */
static bool describe_changeable(uh_ring *ring, changeable_site *c, uint32_t id, uint32_t *revision)
{
    bool described;
    do {
        *revision = c->revision;
        uh_site text = {c->name, c->file, c->site.category, c->line, 0, 0, 0};
        described = describe(ring, &c->site, &text, id, *uh_site_field(&c->site.flags));
    } while (described && *revision != c->revision);
    return described;
}

static void describe_again(uh_ring *ring, changeable_site *c)
{
    uint32_t id = *uh_site_field(&c->site.id);
    if (id <= UH_OVERFLOW_SITE)
        return;
    if (describe_changeable(ring, c, id, &(uint32_t){0}))
        ring->changes++;
    else
        uh_process_count_mishap(ring, id, UH_TALLY_NAMELESS);
}

/* Of two threads that register a site at once, one wastes an id. */
uint32_t uh_register(uh_ring *ring, uh_site *site, uint32_t kind)
{
    uint32_t flags = *uh_site_field(&site->flags);
    flags |= flags & KIND_MASK ? 0 : kind;
    uint32_t id =
        UH_OVERFLOW_SITE + 1 + atomic_fetch_add_explicit(&registry.sites, 1, memory_order_relaxed);
    changeable_site *c = flags & UH_SITE_CHANGEABLE ? (changeable_site *)site : NULL;
    uint32_t revision = 0;
    if (c)
        *uh_site_field(&site->flags) = flags;
    if (!(c ? describe_changeable(ring, c, id, &revision) : describe(ring, site, site, id, flags)))
        id = UH_OVERFLOW_SITE;

    uint32_t earlier = 0;
    if (!atomic_compare_exchange_strong(uh_site_field(&site->id), &earlier, id))
        return earlier;
    if (c && revision != c->revision)
        describe_again(ring, c);
    return id;
}

/* ---- Sites made at run time ---- */

uh_site *uh_registry_new_site(const char *name, const char *category)
{
    static uh_site nowhere = {.id = UH_OVERFLOW_SITE};
    changeable_site *c = uh_arena_take(sizeof *c);
    if (!c)
        return &nowhere;
    c->site.flags = UH_SITE_CHANGEABLE;
    c->site.category = category ? uh_arena_copy(ring_text(category)) : NULL;
    c->name = name ? uh_arena_copy(ring_text(name)) : UNNAMED;
    return &c->site;
}

uh_site uh_registry_place(const uh_site *site)
{
    if (!(*uh_site_field(&site->flags) & UH_SITE_CHANGEABLE))
        return (uh_site){.file = site->file, .line = site->line};
    const changeable_site *c = (const changeable_site *)site;
    return (uh_site){.file = c->file, .line = c->line};
}

/* Returns whether it changed. */
static bool change_text(_Atomic(const char *) *field, uh_span text)
{
    uh_span old = uh_text(*field);
    text = uh_text_cut(text, UH_RING_TEXT_MAX);
    if (!text.data ||
        (old.data && old.size == text.size && memcmp(old.data, text.data, text.size) == 0))
        return false;
    *field = uh_arena_copy(text);
    return true;
}

void uh_registry_change(uh_ring *ring, uh_site *site, uh_span name, uh_span file, uint32_t line)
{
    if (!(*uh_site_field(&site->flags) & UH_SITE_CHANGEABLE))
        return;
    changeable_site *c = (changeable_site *)site;
    bool changed = change_text(&c->name, name);
    changed |= change_text(&c->file, file);
    changed |= file.data && atomic_exchange(&c->line, line) != line;
    if (!changed)
        return;
    c->revision++;
    if (ring)
        describe_again(ring, c);
}

/* ---- The catalog as a whole ---- */

static size_t catalog_size(void)
{
    return registry.words * sizeof(uint64_t);
}

static size_t entries_size(void)
{
    return (size_t)uh_min(UH_OVERFLOW_SITE + 1 + (int64_t)registry.sites, UH_RING_SITES) *
           sizeof(uint32_t);
}

void uh_registry_prefault(uh_ring *ring)
{
    size_t words = (size_t)uh_min((int64_t)registry.words + PREFAULTED_WORDS, UH_CATALOG_WORDS);
    uh_os_prefault((void *)ring->entries, sizeof ring->entries);
    uh_os_prefault(ring->catalog, words * sizeof(uint64_t));
}

void uh_registry_inherit(const uh_ring *ring)
{
    registry.inherited = uh_os_map(catalog_size() + entries_size(), true);
    if (!registry.inherited)
        return;
    memcpy(registry.inherited, ring->catalog, catalog_size());
    memcpy(registry.inherited + registry.words, (const void *)ring->entries, entries_size());
}

void uh_registry_bequeath(uh_ring *ring)
{
    if (!registry.inherited)
        return;
    memcpy(ring->catalog, registry.inherited, catalog_size());
    memcpy((void *)ring->entries, registry.inherited + registry.words, entries_size());
    uh_os_unmap(registry.inherited, catalog_size() + entries_size());
    registry.inherited = NULL;
}
