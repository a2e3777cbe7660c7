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

/* Heaps may overlap, as a pool does with the block that it is cut from. */
static uint64_t key_of(const uh_heap *heap, uint64_t address)
{
    uint64_t key = address ^ uh_mix(heap->id);
    return key ? key : 1;
}

static void describe_allocation(uh_feed *feed, const uh_long_event *event, uh_heap *heap,
                                uh_heap_deed *deed)
{
    uh_heaps *heaps = &feed->process->heaps;
    deed->size = event->numbers[UH_WORD_SIZE];
    deed->samples = (uint32_t)event->numbers[UH_WORD_SAMPLES];
    if (deed->samples)
        uh_heaps_set_sampling(heaps, heap, (double)(event->numbers[UH_WORD_SAMPLES] >> 32));
    uh_estimate estimate = uh_estimate_of(heap->sampling, deed->size, deed->samples);
    if (feed->owed_heap != heap->id)
        uh_feed_note_allocated(feed);
    feed->owed_heap = heap->id;
    feed->owed.count += estimate.count;
    feed->owed.bytes += estimate.bytes;
    if (!heaps->keeper)
        return;

    size_t words = event->payload.size / sizeof(uint64_t);
    struct uh_origin_record origin = {
        .heap = heap->id, .track = feed->track, .zones = uh_nest_path(&feed->nest)};
    if (words > UH_WORD_STACK)
        origin.stack = uh_heaps_stack(heaps, event->numbers[UH_WORD_STACK],
                                      event->numbers + UH_WORD_PLACES, words - UH_WORD_PLACES);
    deed->origin = uh_stacks_origin(&feed->process->ledger->stacks, origin);
}

bool uh_feed_memory(uh_feed *feed, const uh_long_event *event)
{
    uh_heaps *heaps = &feed->process->heaps;
    uh_heap *heap = uh_heaps_find(heaps, event->id);
    if (!heap || !uh_feed_advance(feed, event->ticks))
        return false;
    uh_heap_deed deed = {feed->nest.now, key_of(heap, event->numbers[UH_WORD_ADDRESS]), UH_HEAP_FREES,
                         heap->id, .thread = feed->track};
    if (event->type == UH_PAYLOAD_ALLOCATION) {
        deed.kind = UH_HEAP_ALLOCATES;
        describe_allocation(feed, event, heap, &deed);
    } else if (event->type == UH_PAYLOAD_PROMOTION) {
        heap = uh_heaps_find(heaps, (uint32_t)event->numbers[NEW_HEAP]);
        if (!heap)
            return false;
        deed.kind = UH_HEAP_PROMOTES;
        deed.heap = heap->id;
        deed.new_key = key_of(heap, event->numbers[NEW_ADDRESS]);
    }
    if (heaps->keeper)
        uh_heaps_add(heaps, &deed);
    return true;
}
