#include "recorder/arena.h"

#include "recorder/os.h"

typedef struct chunk {
    atomic_size_t used; /* words; relaxed, as it only has to give each taker its own */
    uint64_t words[(128 << 10) / sizeof(uint64_t) - 1];
} chunk;

/* Acquire and release, for the chunk's count. */
static _Atomic(chunk *) current;

void *uh_arena_take(size_t size)
{
    size_t words = uh_words_for(size);
    chunk *c = atomic_load_explicit(&current, memory_order_acquire);
    for (;;) {
        size_t used = c ? atomic_fetch_add_explicit(&c->used, words, memory_order_relaxed) : 0;
        if (c && used + words <= UH_COUNT(c->words))
            return c->words + used;
        chunk *fresh = uh_os_map(sizeof *fresh, true);
        if (!fresh)
            return NULL;
        if (atomic_compare_exchange_strong_explicit(&current, &c, fresh, memory_order_acq_rel,
                                                    memory_order_acquire))
            c = fresh;
        else
            uh_os_unmap(fresh, sizeof *fresh);
    }
}

const char *uh_arena_copy(uh_span text)
{
    char *copy = uh_arena_take(text.size + 1);
    if (copy && text.size > 0)
        memcpy(copy, text.data, text.size);
    return copy;
}
