#include "recorder/claim.h"

#include "drain/host.h"
#include "recorder/os.h"

enum {
    /* Naps double, or thousands of waiting threads would starve the drain that they wait for. */
    SHORTEST_NAP_NS = 100000,
    LONGEST_NAP_NS = 50000000,

    /* With fewer blocks than this on their way back, the ring is full of threads, not of events.
     * It may stay so, and a thread that waited would run at the pace of the drain's polls. */
    WORTH_WAITING_FOR = 16,
};

/* The blocks that meet each need, in the order to try them, which may wrap around. The first that
 * is free is taken, so that the pages in use stay few, and warm. */
static const struct {
    uint16_t first;
    uint16_t count;
} choices[] = {
    [UH_NEED_QUIET] = {0, UH_SMALL_BLOCKS + UH_LARGE_BLOCKS / 2},
    [UH_NEED_BUSY] = {UH_SMALL_BLOCKS, UH_RING_BLOCKS},
    [UH_NEED_LARGE] = {UH_SMALL_BLOCKS, UH_LARGE_BLOCKS},
};

static uint32_t choice(uh_need need, uint32_t rank)
{
    return (choices[need].first + rank) % UH_RING_BLOCKS;
}

static uint64_t owner_word(const uh_claim *claim, uh_block_state state, size_t block)
{
    uh_owner owner = {claim->owner.thread, claim->owner.sequence, (uint8_t)state};
    return uh_owner_word(owner, block);
}

/* Relaxed: it is only a hint of where an exchange might succeed. */
static uint64_t glance(const uh_ring *ring, size_t block)
{
    return atomic_load_explicit(&ring->owners[block], memory_order_relaxed);
}

/* Acquire: a search that follows sees the blocks that were freed before. */
static uint32_t progress_of(const uh_ring *ring)
{
    return (uint32_t)atomic_load_explicit(&ring->progress, memory_order_acquire);
}

bool uh_claim_now(uh_claim *claim, uh_ring *ring, uh_need need)
{
    /* While the drain frees nothing, all before the thread's last block is still taken. */
    uint32_t count = choices[need].count;
    uint32_t last = (claim->block + UH_RING_BLOCKS - choices[need].first) % UH_RING_BLOCKS;
    uint32_t rank =
        need == UH_NEED_BUSY && claim->was_busy && !uh_claim_has_news(claim, ring) ? last : 0;
    claim->was_busy = need == UH_NEED_BUSY;
    claim->progress = progress_of(ring);
    for (uint32_t tried = 0; tried < count; tried++) {
        uint32_t block = choice(need, rank + tried);
        uint64_t free = 0;
        /* Acquire: the drain has finished reading what was there. */
        if (glance(ring, block) == free &&
            atomic_compare_exchange_strong_explicit(&ring->owners[block], &free,
                                                    owner_word(claim, UH_BLOCK_CLAIMED, block),
                                                    memory_order_acquire, memory_order_relaxed)) {
            /* That order may run through a collector, where ThreadSanitizer cannot follow it. This
             * shows it that the process's own readers have finished. */
            (void)atomic_load_explicit(&ring->passes[block], memory_order_acquire);
            claim->block = block;
            return true;
        }
    }
    return false;
}

bool uh_claim_has_news(const uh_claim *claim, const uh_ring *ring)
{
    return progress_of(ring) != claim->progress;
}

/* The drain frees blocks that are sealed, or whose owners were written over, but no others. */
static bool is_worth_waiting(const uh_ring *ring, uh_need need)
{
    uint32_t coming = 0;
    for (uint32_t rank = 0; rank < choices[need].count && coming < WORTH_WAITING_FOR; rank++) {
        uint32_t block = choice(need, rank);
        uh_owner owner;
        coming +=
            !uh_owner_parse(glance(ring, block), block, &owner) || owner.state == UH_BLOCK_SEALED;
    }
    return coming == WORTH_WAITING_FOR;
}

/* Only naps count against patience. Time in which this thread was stopped, or had no processor, may
 * have been the same to the drain. */
static bool await_news(const uh_claim *claim, const uh_ring *ring, int64_t *nap_ns)
{
    for (int64_t napped_ns = 0; !uh_claim_has_news(claim, ring);) {
        if (napped_ns >= UH_PATIENCE_NS || !uh_process.awaited ||
            ((uh_process.awaited & 1U << UH_COLLECTOR_READER) && uh_says_yes(&ring->closed)))
            return false;
        int64_t before_ns = uh_monotonic_ns();
        uh_os_sleep(*nap_ns);
        napped_ns += uh_min(uh_monotonic_ns() - before_ns, *nap_ns);
        *nap_ns = uh_min(2 * *nap_ns, LONGEST_NAP_NS);
    }
    return true;
}

bool uh_claim_later(uh_claim *claim, uh_ring *ring, uh_need need)
{
    uh_process_check_collector();
    if (!uh_process.awaited || uh_os_thread_is_real_time())
        return false;
    int64_t nap_ns = SHORTEST_NAP_NS;
    while (is_worth_waiting(ring, need) && await_news(claim, ring, &nap_ns)) {
        if (uh_claim_now(claim, ring, need))
            return true;
    }
    uh_process_check_collector();
    return uh_claim_now(claim, ring, need);
}

/* Release: what the thread wrote is there for the drain that sees the new state. By exchange, so
 * that a block that has changed hands after a stray write stays with its new owner. */
static void change_state(const uh_claim *claim, uh_ring *ring, uh_block_state from,
                         uh_block_state to)
{
    uint64_t word = owner_word(claim, from, claim->block);
    atomic_compare_exchange_strong_explicit(&ring->owners[claim->block], &word,
                                            owner_word(claim, to, claim->block),
                                            memory_order_release, memory_order_relaxed);
}

void uh_claim_open(const uh_claim *claim, uh_ring *ring)
{
    change_state(claim, ring, UH_BLOCK_CLAIMED, UH_BLOCK_OPEN);
}

void uh_claim_seal(uh_claim *claim, uh_ring *ring)
{
    change_state(claim, ring, UH_BLOCK_OPEN, UH_BLOCK_SEALED);
    claim->owner.sequence++;
}
