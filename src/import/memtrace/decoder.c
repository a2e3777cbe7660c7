#include "import/memtrace/decoder.h"

#include "import/error.h"
#include "import/memtrace/origins.h"

constexpr uint64_t TIME_MASK = (1 << UH_TIME_BITS) - 1;
constexpr uint64_t MAX_US = UH_MAX_TIME / UH_MEMTRACE_UNIT_NS;
constexpr uint64_t MAX_ID = UINT64_C(1) << 62;
constexpr int64_t MAX_WORDS = INT64_C(1) << 56;

enum {
    SHORTEST_DEED = 5 /* bytes */
};

typedef struct domain {
    uint64_t now_us;
    uint64_t next_id;
    int64_t clock_reversals; /* in the latest packet */
    GHashTable *quiet;       /* when the packets since the last allocation began */
    uh_backtraces *backtraces;
    uh_origins origins;
    uh_recent_names names;
} domain;

/* ---- Domains ---- */

static void free_domain(void *data)
{
    domain *d = data;
    g_hash_table_unref(d->quiet);
    uh_backtraces_free(d->backtraces);
    uh_origins_free(&d->origins);
    g_free(d);
}

uh_decoder *uh_decoder_new(uh_memtrace_process process)
{
    uh_decoder *decoder = g_new(uh_decoder, 1);
    *decoder = (uh_decoder){
        .process = process,
        .domain_numbers = g_array_new(false, false, sizeof(uint16_t)),
        .locations = uh_locations_new(&decoder->stacks),
        .domains = g_hash_table_new_full(nullptr, nullptr, nullptr, free_domain),
    };
    return decoder;
}

void uh_decoder_free(uh_decoder *decoder)
{
    g_hash_table_unref(decoder->domains);
    uh_locations_free(&decoder->locations);
    uh_stacks_close(&decoder->stacks);
    g_array_unref(decoder->domain_numbers);
    g_free(decoder->deeds.deeds);
    g_free(decoder->backtraces.backtraces);
    g_free(decoder->backtraces.locations);
    g_free(decoder);
}

static domain *domain_of(uh_decoder *decoder, uint16_t number)
{
    domain *d = g_hash_table_lookup(decoder->domains, GUINT_TO_POINTER(number));
    if (d)
        return d;
    d = g_new0(domain, 1);
    d->now_us = decoder->process.start_us;
    d->quiet = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    d->backtraces = uh_backtraces_new(&decoder->locations);
    d->origins.stacks = &decoder->stacks;
    if (decoder->process.has_domains) {
        d->origins.track = UH_MEMTRACE_FIRST_DOMAIN + decoder->domain_numbers->len;
        g_array_append_val(decoder->domain_numbers, number);
    }
    g_hash_table_insert(decoder->domains, GUINT_TO_POINTER(number), d);
    return d;
}

/* A forked child writes its copy of the packet that was open, under its parent's pid. The copy's
 * ids give it away. If it has none, its time alone would not, as the clock may have been set back.
 */
static bool is_repeat(const domain *d, const uh_packet *packet)
{
    return packet->first_id < d->next_id ||
           (packet->begin_us < d->now_us && g_hash_table_contains(d->quiet, &packet->begin_us));
}

static void take_note(uh_decoder *decoder, domain *d, const uh_packet *packet)
{
    decoder->latest = uh_max(decoder->latest, (int64_t)(d->now_us - decoder->process.start_us));
    decoder->clock_reversals += d->clock_reversals;
    if (packet->end_id > packet->first_id)
        g_hash_table_remove_all(d->quiet);
    else
        g_hash_table_add(d->quiet, g_memdup2(&packet->begin_us, sizeof packet->begin_us));
}

/* ---- Events ---- */

/* A time past its packet's end is one from before its beginning, or before the clock was set back.
 */
static inline int64_t time_of(const uh_decoder *decoder, domain *d, const uh_packet *packet,
                              uint64_t low)
{
    uint64_t us = packet->begin_us + ((low - packet->begin_us) & TIME_MASK);
    uint64_t start_us = decoder->process.start_us;
    if (UH_LIKELY(us >= d->now_us && us <= packet->end_us && us - start_us < MAX_US))
        d->now_us = us;
    else
        d->clock_reversals++;
    return (int64_t)(d->now_us - start_us);
}

/* Returns false if its figures are impossible. */
static inline bool take_allocation(uh_decoder *decoder, domain *d, uint64_t kind, uh_fields *fields,
                                   uh_heap_deed *deed)
{
    bool is_short = kind != UH_EVENT_ALLOCATES;
    int64_t words = is_short ? (int64_t)kind - UH_EVENT_ONE_WORD + 1 : uh_take_elastic(fields);
    int64_t samples = is_short ? 1 : uh_take_elastic(fields);
    uint64_t heap = UH_MEMTRACE_MINOR + (is_short ? 0 : uh_take_field(fields, 1));
    int64_t keep = uh_take_elastic(fields);
    size_t count = is_short ? uh_take_field(fields, 1) : uh_take_field(fields, 2);
    if (words < 0 || words > MAX_WORDS || samples < 1 || samples > MAX_WORDS ||
        heap > UH_MEMTRACE_EXTERNAL || keep < 0)
        return fields->cursor.failed;

    uh_take_backtrace(d->backtraces, (uint64_t)keep, count, (uint32_t)heap, fields,
                      &decoder->backtraces);
    deed->kind = UH_HEAP_ALLOCATES;
    deed->key = ++d->next_id;
    deed->heap = (uint32_t)heap;
    deed->size = (uint64_t)words * decoder->process.word_bytes;
    deed->samples = (uint64_t)samples;
    return true;
}

/* A key is an id plus one. */
static inline void take_fate(const domain *d, uint64_t kind, uh_fields *fields, uh_heap_deed *deed)
{
    deed->kind = kind == UH_EVENT_PROMOTES ? UH_HEAP_PROMOTES : UH_HEAP_FREES;
    deed->key = deed->new_key = d->next_id - (uint64_t)uh_take_elastic(fields);
    deed->heap = UH_MEMTRACE_MAJOR;
}

static bool take_deeds(uh_decoder *decoder, domain *d, const uh_packet *packet, GError **error)
{
    uh_fields fields = packet->events;
    uh_deed_list *list = &decoder->deeds;
    size_t most = list->count + (size_t)(fields.cursor.end - fields.cursor.at) / SHORTEST_DEED + 1;
    if (most > list->capacity)
        list->deeds = g_renew(uh_heap_deed, list->deeds, list->capacity = 2 * most);

    decoder->backtraces.count = decoder->backtraces.location_count = 0;
    uh_heap_deed *deed = list->deeds + list->count;
    for (; uh_cursor_more(&fields.cursor); deed++) {
        uint64_t word = uh_take_field(&fields, 4);
        uint64_t kind = word >> UH_TIME_BITS;
        *deed = (uh_heap_deed){.time = time_of(decoder, d, packet, word)};
        if (kind == UH_EVENT_PROMOTES || kind == UH_EVENT_COLLECTS) {
            take_fate(d, kind, &fields, deed);
        } else if (kind == UH_EVENT_ALLOCATES ||
                   (kind >= UH_EVENT_ONE_WORD && kind <= UH_EVENT_SIXTEEN_WORDS)) {
            if (!take_allocation(decoder, d, kind, &fields, deed))
                return uh_import_fail(error, "an allocation in the packet there is impossible");
        } else if (!fields.cursor.failed) {
            return uh_import_fail(error, "the packet there has an event of the unexpected kind %u",
                                  (unsigned)kind);
        }
    }
    if (fields.cursor.failed)
        return uh_import_fail(error, "an event runs past the end of the packet there");
    if (d->next_id != packet->end_id || packet->first_id >= MAX_ID)
        return uh_import_fail(error, "the packet there has other allocations than its header says");
    list->count = (size_t)(deed - list->deeds);
    return true;
}

static bool has_locations(const uh_packet *packet)
{
    uh_fields fields = packet->events;
    return uh_take_field(&fields, 4) >> UH_TIME_BITS == UH_EVENT_LOCATES;
}

static bool take_locations(uh_decoder *decoder, domain *d, uh_fields *fields)
{
    while (uh_cursor_more(&fields->cursor)) {
        if (uh_take_field(fields, 4) >> UH_TIME_BITS != UH_EVENT_LOCATES)
            return false;
        uh_take_location(&decoder->locations, &d->names, fields);
    }
    return !fields->cursor.failed;
}

uh_packet_verdict uh_decode_packet(uh_decoder *decoder, uh_packet *packet, GError **error)
{
    domain *d = packet->pid == decoder->process.pid ? domain_of(decoder, packet->domain) : nullptr;
    if (!d || is_repeat(d, packet)) {
        decoder->has_forked = true;
        return UH_PACKET_FORKED;
    }
    if (has_locations(packet) && packet->first_id == packet->end_id)
        return take_locations(decoder, d, &packet->events) ? UH_PACKET_SOUND : UH_PACKET_BAD_NAMES;

    bool agrees = uh_backtraces_agree(d->backtraces, packet->probe) &&
                  (decoder->process.has_domains || packet->first_id == d->next_id);
    if (!agrees && !decoder->has_forked) {
        uh_import_fail(error, "the packet there does not follow from those before it");
        return UH_PACKET_DAMAGED;
    }
    d->next_id = packet->first_id;
    d->clock_reversals = 0;
    size_t first = decoder->deeds.count;
    if (!take_deeds(decoder, d, packet, error))
        return UH_PACKET_DAMAGED;
    uh_find_origins(&d->origins, &decoder->backtraces, decoder->deeds.deeds + first);
    if (decoder->deeds.count > first)
        take_note(decoder, d, packet);
    return agrees ? UH_PACKET_SOUND : UH_PACKET_BAD_STACKS;
}
