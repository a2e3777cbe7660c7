#include "drain/heaps.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    SLIP_NS = 1000 /* by which a processor may read its counter early */
};

/* ---- Heaps ---- */

static void define(uh_heaps *heaps, const uh_heap *heap)
{
    struct uh_heap_record record = {heap->id, heaps->process, .name = uh_text("(too many heaps)")};
    if (heap - heaps->heaps < UH_HEAP_LIMIT)
        record.name = uh_sites_name(heaps->sites, heap->site);
    memcpy(&record.sample_bytes, &heap->sampling.sample_bytes, sizeof record.sample_bytes);
    if (heaps->keeper)
        uh_bookkeeper_define(heaps->keeper, record, heap->counter_site);
    else
        uh_ledger_define(heaps->sites->ledger, &(uh_record){UH_RECORD_HEAP, .heap = record});
}

static void open_books(uh_heaps *heaps)
{
    uh_ledger *ledger = heaps->sites->ledger;
    struct uh_track_record track = {uh_ledger_next_id(ledger, &ledger->tracks), heaps->process,
                                    UH_TRACK_MEMORY, .name = uh_text("memory")};
    uh_ledger_define(ledger, &(uh_record){UH_RECORD_TRACK, .track = track});
    heaps->keeper = uh_bookkeeper_new(&ledger->stacks, (uint32_t)track.id, heaps->unit_ns,
                                      SLIP_NS / heaps->unit_ns);
}

static void add_heap(uh_heaps *heaps, uint32_t site, uh_span name)
{
    uh_ledger *ledger = heaps->sites->ledger;
    if (ledger->stacks.writer && heaps->count == 0)
        open_books(heaps);
    /* Counters of one name are one, whichever processes they are from. */
    char whose[32] = "";
    if (heaps->process > 1)
        snprintf(whose, sizeof whose, " in %" PRId64, heaps->pid);
    char counter[sizeof UH_LIVE_BYTES + UH_RING_TEXT_MAX + sizeof whose];
    snprintf(counter, sizeof counter, UH_LIVE_BYTES "%.*s%s", (int)name.size,
             (const char *)name.data, whose);
    uh_heap *heap = &heaps->heaps[heaps->count++];
    *heap = (uh_heap){uh_ledger_next_id(ledger, &ledger->heaps),
                      uh_ledger_own_site(ledger, UH_SITE_COUNTER, counter),
                      site,
                      {0, 0}};
    define(heaps, heap);
}

static uh_heap *learn(uh_heaps *heaps, uint32_t site)
{
    uh_span name = uh_sites_name(heaps->sites, site);
    if (!name.data)
        return NULL;
    uint64_t *by_site = uh_table_place(&heaps->by_site, site);
    uint64_t *by_name = uh_table_place(&heaps->by_name, uh_hash(name) | 1);
    if (!by_site || !by_name ||
        !uh_grow(&heaps->heaps, &heaps->capacity, heaps->count + 1, sizeof *heaps->heaps)) {
        uh_ledger_fail(heaps->sites->ledger, ENOMEM);
        return NULL;
    }
    if (!*by_name && heaps->count <= UH_HEAP_LIMIT)
        add_heap(heaps, site, name);
    *by_site = *by_name = *by_name ? *by_name : heaps->count;
    return &heaps->heaps[*by_site - 1];
}

uh_heap *uh_heaps_find(uh_heaps *heaps, uint32_t site)
{
    uint64_t place = uh_table_get(&heaps->by_site, site);
    return UH_LIKELY(place) ? &heaps->heaps[place - 1] : learn(heaps, site);
}

void uh_heaps_set_sampling(uh_heaps *heaps, uh_heap *heap, double sample_bytes)
{
    if (heap->sampling.sample_bytes == 0) {
        heap->sampling.sample_bytes = sample_bytes;
        define(heaps, heap);
    }
}

/* ---- Stacks ---- */

static uint32_t remember(uh_heaps *heaps, uh_table *table, uint64_t key, uint32_t id)
{
    uint64_t *place = uh_table_place(table, key);
    if (place)
        *place = id;
    else
        uh_ledger_fail(heaps->sites->ledger, ENOMEM);
    return id;
}

static void name_location(uh_ledger *ledger, uint32_t location, uh_span module, uint64_t offset)
{
    const uint8_t *space = module.data ? memchr(module.data, ' ', module.size) : NULL;
    if (!space) {
        const char *name = offset == UH_PLACE_DEEPER ? "(outer calls)" : "(unknown code)";
        uh_stacks_add_frame(&ledger->stacks,
                            (struct uh_frame_record){location, .function = uh_text(name)});
        return;
    }
    size_t id_size = (size_t)(space - module.data);
    uh_code code = {{module.data, id_size}, {space + 1, module.size - id_size - 1}, offset};
    if (ledger->symbolizer.ask)
        ledger->symbolizer.ask(ledger->symbolizer.self, location, &code);
    else
        uh_stacks_add_code(&ledger->stacks, (struct uh_frame_record){location, .module = code.path},
                           offset);
}

/* Processes that run the same code share its locations. */
static uint32_t learn_location(uh_heaps *heaps, uint64_t place)
{
    uh_ledger *ledger = heaps->sites->ledger;
    uint32_t site = (uint32_t)(place >> UH_PLACE_OFFSET_BITS);
    uint64_t offset = place - uh_place(site, 0);
    uh_span module = uh_sites_name(heaps->sites, site);
    uint64_t key = (uh_hash(module) ^ uh_mix(offset)) | 1;
    uint32_t location = (uint32_t)uh_table_get(&ledger->locations, key);
    if (!location) {
        location =
            remember(heaps, &ledger->locations, key, uh_stacks_new_location(&ledger->stacks));
        name_location(ledger, location, module, offset);
    }
    return remember(heaps, &heaps->locations, place + 1, location);
}

static uint32_t location_of(uh_heaps *heaps, uint64_t place)
{
    uint32_t location = (uint32_t)uh_table_get(&heaps->locations, place + 1);
    return location ? location : learn_location(heaps, place);
}

uint32_t uh_heaps_stack(uh_heaps *heaps, uint64_t key, const uint64_t *places, size_t count)
{
    uint32_t node = (uint32_t)uh_table_get(&heaps->stacks, key);
    if (UH_LIKELY(node) || !key)
        return node;
    while (count > 0)
        node = uh_stacks_call(&heaps->sites->ledger->stacks, node,
                              location_of(heaps, places[--count]));
    return remember(heaps, &heaps->stacks, key, node);
}

uint32_t uh_heaps_origin(uh_heaps *heaps, uint64_t key, struct uh_origin_record origin)
{
    return remember(heaps, &heaps->origins, key,
                    uh_stacks_origin(&heaps->sites->ledger->stacks, origin));
}

/* ---- Deeds ---- */

bool uh_heaps_make_room(uh_heaps *heaps)
{
    if (uh_grow(&heaps->deeds, &heaps->deed_capacity, heaps->deed_count + 1, sizeof *heaps->deeds))
        return true;
    uh_ledger_fail(heaps->sites->ledger, ENOMEM);
    return false;
}

static size_t end_of_run(const uh_heap_deed *deeds, size_t first, size_t count)
{
    size_t end = first < count ? first + 1 : count;
    while (end < count && deeds[end - 1].time <= deeds[end].time)
        end++;
    return end;
}

/* Merges each two runs into the spare, which then takes over. Those of one time keep their order.
 */
static void merge_runs(uh_heaps *heaps)
{
    uh_heap_deed *deeds = heaps->deeds;
    for (size_t out = 0; out < heaps->deed_count;) {
        size_t middle = end_of_run(deeds, out, heaps->deed_count);
        size_t end = end_of_run(deeds, middle, heaps->deed_count);
        for (size_t left = out, right = middle; out < end; out++) {
            bool takes_left =
                right == end || (left < middle && deeds[left].time <= deeds[right].time);
            heaps->spare[out] = deeds[takes_left ? left++ : right++];
        }
    }
    size_t capacity = heaps->deed_capacity;
    heaps->deeds = heaps->spare;
    heaps->deed_capacity = heaps->spare_capacity;
    heaps->spare = deeds;
    heaps->spare_capacity = capacity;
}

void uh_heaps_settle(uh_heaps *heaps, int64_t before)
{
    size_t count = heaps->deed_count;
    while (heaps->shuffled && end_of_run(heaps->deeds, 0, count) < count) {
        if (!uh_grow(&heaps->spare, &heaps->spare_capacity, count, sizeof *heaps->spare)) {
            uh_ledger_fail(heaps->sites->ledger, ENOMEM);
            break;
        }
        merge_runs(heaps);
    }
    heaps->shuffled = false;
    size_t settled = 0;
    while (settled < count && heaps->deeds[settled].time < before)
        settled++;
    uh_bookkeeper_add(heaps->keeper, heaps->deeds, settled);
    heaps->deed_count -= settled;
    if (settled > 0)
        memmove(heaps->deeds, heaps->deeds + settled, heaps->deed_count * sizeof *heaps->deeds);
}

static void tally(uh_heaps *heaps, uh_book_errors errors)
{
    uh_ledger *ledger = heaps->sites->ledger;
    if (errors.stray_frees > 0)
        uh_ledger_tally(ledger, heaps->blind ? UH_TALLY_UNSEEN_ALLOCATION : UH_TALLY_STRAY_FREE, 0,
                        errors.stray_frees);
    if (errors.missing_frees > 0)
        uh_ledger_tally(ledger, UH_TALLY_MISSING_FREE, 0, errors.missing_frees);
}

void uh_heaps_flush(uh_heaps *heaps)
{
    if (heaps->keeper)
        tally(heaps, uh_bookkeeper_flush(heaps->keeper));
}

void uh_heaps_close(uh_heaps *heaps)
{
    uh_heaps_settle(heaps, INT64_MAX);
    if (heaps->keeper)
        tally(heaps, uh_bookkeeper_close(heaps->keeper));
    uh_table_clear(&heaps->by_site);
    uh_table_clear(&heaps->by_name);
    uh_table_clear(&heaps->locations);
    uh_table_clear(&heaps->stacks);
    uh_table_clear(&heaps->origins);
    uh_free(heaps->heaps);
    uh_free(heaps->deeds);
    uh_free(heaps->spare);
}
