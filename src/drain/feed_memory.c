#include "drain/feed_memory.h"

/* The words of a promotion, after its address. */
enum {
    NEW_ADDRESS = 1,
    NEW_HEAP,
};

static int64_t rounded(double number)
{
    return number < 0x1p62 ? (int64_t)(number + 0.5) : INT64_C(1) << 62;
}

void uh_feed_note_allocated(uh_feed *feed)
{
    if (!feed->owed_heap)
        return;
    uh_nest_note(&feed->nest, &(uh_record){UH_NOTE_ALLOCATED,
                                           .allocated = {feed->owed_heap, rounded(feed->owed.count),
                                                         rounded(feed->owed.bytes)}});
    feed->owed_heap = 0;
    feed->owed = (uh_estimate){0};
}

/* Events of memory come in runs, whose zones are the same and whose heap nearly always is. A
 * program may make tens of millions a second, so what follows from those is worked out once. */
typedef struct run {
    uh_feed *feed;
    uh_heaps *heaps;
    uint32_t site; /* of the heap, or 0 */
    uh_heap *heap;
    uint64_t salt;    /* for the heap's addresses */
    uint64_t setting; /* a hash of all of an origin but its stack, or 0 */
} run;

static bool turn_to(run *r, uint32_t site)
{
    r->heap = uh_heaps_find(r->heaps, site);
    r->site = site;
    r->salt = r->heap ? uh_mix(r->heap->id) : 0;
    r->setting = 0;
    return r->heap != NULL;
}

/* Heaps may overlap, as a pool does with the block that it is cut from. */
static uint64_t key_of(const run *r, uint64_t address)
{
    return address == r->salt ? 1 : address ^ r->salt;
}

static uint32_t origin_of(run *r, const uh_long_event *event)
{
    uh_feed *feed = r->feed;
    if (!r->setting)
        r->setting = uh_mix(r->salt ^ ((uint64_t)feed->track << 32 | uh_nest_path(&feed->nest)));
    uint64_t key = (r->setting ^ event->numbers[UH_WORD_STACK]) | 1;
    uint32_t id = (uint32_t)uh_table_get(&r->heaps->origins, key);
    if (UH_LIKELY(id))
        return id;
    size_t words = event->payload.size / sizeof(uint64_t);
    struct uh_origin_record origin = {
        .heap = r->heap->id, .track = feed->track, .zones = uh_nest_path(&feed->nest)};
    if (words > UH_WORD_STACK)
        origin.stack = uh_heaps_stack(r->heaps, event->numbers[UH_WORD_STACK],
                                      event->numbers + UH_WORD_PLACES, words - UH_WORD_PLACES);
    return uh_heaps_origin(r->heaps, key, origin);
}

static void owe(run *r, uint64_t size, uint64_t samples_word)
{
    uh_feed *feed = r->feed;
    uint32_t samples = (uint32_t)samples_word;
    if (samples)
        uh_heaps_set_sampling(r->heaps, r->heap, (double)(samples_word >> 32));
    uh_estimate estimate = uh_estimate_of(r->heap->sampling, size, samples);
    if (feed->owed_heap != r->heap->id)
        uh_feed_note_allocated(feed);
    feed->process->ledger->recorded.allocations++;
    feed->owed_heap = r->heap->id;
    feed->owed.count += estimate.count;
    feed->owed.bytes += estimate.bytes;
}

/* Returns false if the event cannot be real. */
static bool take(run *r, const uh_long_event *event)
{
    const uint64_t *words = event->numbers;
    if (!UH_LIKELY(r->heap && event->id == r->site) && !turn_to(r, event->id))
        return false;
    uint64_t key = key_of(r, words[UH_WORD_ADDRESS]);
    if ((event->type == UH_PAYLOAD_PROMOTION && !turn_to(r, (uint32_t)words[NEW_HEAP])) ||
        !uh_feed_advance(r->feed, event->ticks))
        return false;
    if (event->type == UH_PAYLOAD_ALLOCATION)
        owe(r, words[UH_WORD_SIZE], words[UH_WORD_SAMPLES]);

    uh_heap_deed *deed = r->heaps->keeper ? uh_heaps_add(r->heaps, r->feed->nest.now) : NULL;
    if (!deed)
        return true;
    deed->key = key;
    deed->kind = UH_HEAP_FREES;
    deed->heap = r->heap->id;
    deed->thread = r->feed->track;
    if (event->type == UH_PAYLOAD_ALLOCATION) {
        deed->kind = UH_HEAP_ALLOCATES;
        deed->origin = origin_of(r, event);
        deed->size = words[UH_WORD_SIZE];
        deed->samples = (uint32_t)words[UH_WORD_SAMPLES];
    } else if (event->type == UH_PAYLOAD_PROMOTION) {
        deed->kind = UH_HEAP_PROMOTES;
        deed->new_key = key_of(r, words[NEW_ADDRESS]);
    }
    return true;
}

size_t uh_feed_memory(uh_feed *feed, uh_events events)
{
    run r = {.feed = feed, .heaps = &feed->process->heaps};
    const uint64_t *first = events.words;
    uh_long_event event;
    while (events.count > 0 && uh_long_event_copy(&event, events) &&
           uh_payload_is_memory(event.type) && take(&r, &event))
        uh_events_skip(&events, event.words);
    return (size_t)(events.words - first);
}
