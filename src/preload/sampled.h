/* The addresses of the sampled blocks that are live. Any thread, with no lock, so that a fork may
 * come at any time. Its memory follows the most that there have been at once. */
#ifndef UH_PRELOAD_SAMPLED_H
#define UH_PRELOAD_SAMPLED_H

#include "format/bytes.h"

#include <stdatomic.h>

constexpr size_t UH_SAMPLED_BUCKETS = 1 << 16;

/* How many each bucket holds. Relaxed, as is all that concerns one address: whatever hands a block
 * to the thread that frees it puts these in order too. */
extern _Atomic uint16_t uh_sampled_counts[UH_SAMPLED_BUCKETS];

/* Neighbours have buckets side by side, so the counts take little of the cache. */
static inline size_t uh_sampled_bucket(uintptr_t address)
{
    return (address >> 10 ^ address >> 26) % UH_SAMPLED_BUCKETS;
}

static inline bool uh_may_be_sampled(uintptr_t address)
{
    return atomic_load_explicit(&uh_sampled_counts[uh_sampled_bucket(address)],
                                memory_order_relaxed) != 0;
}

/* Returns false if there is no room. */
bool uh_sampled_add(uintptr_t address);

/* Returns whether it was there. */
bool uh_sampled_remove(uintptr_t address);

#endif
