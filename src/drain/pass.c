#include "drain/pass.h"

/* Release: a thread that sees this also sees the blocks that were freed. */
void uh_ring_reassure(uh_ring *ring)
{
    atomic_fetch_add_explicit(&ring->progress, 1, memory_order_release);
}

bool uh_block_is_for(const uh_ring *ring, uh_seat seat, size_t block, uh_owner owner)
{
    /* Relaxed: it was written before the owner's word, which the caller has acquired. */
    uint64_t word = atomic_load_explicit(&ring->passes[block], memory_order_relaxed);
    uint32_t stamp = uh_stamp(owner, block);
    return seat.generation == 0 ||
           (word >> 32 == stamp && word >= uh_pass_word(stamp, seat.generation));
}

static uint64_t other_readers(const uh_ring *ring, uh_seat seat)
{
    uint64_t others = 0;
    for (uint32_t reader = 0; reader < UH_READERS; reader++)
        others |= (uint64_t)(reader != seat.reader && uh_says_yes(&ring->readers[reader]))
                  << reader;
    return others;
}

/* The owner's word as it is now, or 0 if the block is free or has changed hands. */
static uint64_t if_still_owned(const uh_ring *ring, size_t block, uh_owner owner)
{
    uint64_t word = atomic_load_explicit(&ring->owners[block], memory_order_relaxed);
    uh_owner now;
    bool is_anothers =
        uh_owner_parse(word, block, &now) && word >> 2 != uh_owner_word(owner, block) >> 2;
    return is_anothers ? 0 : word;
}

/* Sets the reader's bit, and returns all bits. Acquire and release: whoever frees the block comes
 * after all readings of it. The owner is checked between the load and the exchange, so that the
 * word of a later use is never taken for one that was written over. */
static uint64_t sign(uh_ring *ring, uh_seat seat, size_t block, uh_owner owner)
{
    uint32_t stamp = uh_stamp(owner, block);
    uint64_t word = atomic_load_explicit(&ring->passes[block], memory_order_acquire);
    while (if_still_owned(ring, block, owner)) {
        uint64_t mine = (word >> 32 == stamp ? word : uh_pass_word(stamp, 0)) | 1U << seat.reader;
        if (mine == word ||
            atomic_compare_exchange_weak_explicit(&ring->passes[block], &word, mine,
                                                  memory_order_acq_rel, memory_order_acquire))
            return mine;
    }
    return 0;
}

void uh_block_pass(uh_ring *ring, uh_seat seat, size_t block, uh_owner owner)
{
    uint64_t others = other_readers(ring, seat);
    if ((sign(ring, seat, block, owner) & others) != others)
        return;
    uint64_t word = if_still_owned(ring, block, owner);
    /* Release: the reading is done before the next owner writes. */
    if (word && atomic_compare_exchange_strong_explicit(&ring->owners[block], &word, 0,
                                                        memory_order_release, memory_order_relaxed))
        uh_ring_reassure(ring);
}
