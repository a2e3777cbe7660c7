#include "preload/sampled.h"

#include "recorder/arena.h"

/* Never unlinked, but emptied and used again. */
typedef struct slot {
    atomic_uintptr_t address; /* or 0 */
    struct slot *next;
} slot;

_Atomic uint16_t uh_sampled_counts[UH_SAMPLED_BUCKETS];

/* Acquire and release: each publishes its first slot. */
static _Atomic(slot *) chains[UH_SAMPLED_BUCKETS];

static bool replace(size_t bucket, uintptr_t old, uintptr_t new)
{
    for (slot *s = atomic_load_explicit(&chains[bucket], memory_order_acquire); s; s = s->next) {
        if (atomic_load_explicit(&s->address, memory_order_relaxed) == old &&
            atomic_compare_exchange_strong_explicit(&s->address, &(uintptr_t){old}, new,
                                                    memory_order_relaxed, memory_order_relaxed))
            return true;
    }
    return false;
}

bool uh_sampled_add(uintptr_t address)
{
    size_t bucket = uh_sampled_bucket(address);
    /* Half of what a count can hold, as many threads may pass this at once. */
    if (atomic_load_explicit(&uh_sampled_counts[bucket], memory_order_relaxed) > INT16_MAX)
        return false;
    if (!replace(bucket, 0, address)) {
        slot *s = uh_arena_take(sizeof *s);
        if (!s)
            return false;
        atomic_init(&s->address, address);
        while (!atomic_compare_exchange_weak(&chains[bucket], &s->next, s))
            continue;
    }
    atomic_fetch_add_explicit(&uh_sampled_counts[bucket], 1, memory_order_relaxed);
    return true;
}

bool uh_sampled_remove(uintptr_t address)
{
    size_t bucket = uh_sampled_bucket(address);
    if (!uh_may_be_sampled(address) || !replace(bucket, address, 0))
        return false;
    atomic_fetch_sub_explicit(&uh_sampled_counts[bucket], 1, memory_order_relaxed);
    return true;
}
