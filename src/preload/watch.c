#include "preload/watch.h"

#include "drain/host.h"
#include "preload/next.h"
#include "preload/stack.h"
#include "recorder/os.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

UH_THREAD_LOCAL uh_watcher uh_watcher_;
uh_watch_mode uh_watch;

static uh_site heap = {.name = "malloc"};

/* ---- Starting ---- */

static void forget_dice(void)
{
    uh_watcher_.dice = 0;
    uh_watcher_.to_sample = 0;
}

/* The first call may come from anywhere, even under a lock of libc's. */
void uh_watch_get_ready(void)
{
    int saved_errno = errno;
    if (!uh_heap.pvalloc)
        uh_find_next_allocator();
    /* The loader may allocate before libc has set itself up. */
    if (environ) {
        const char *mode = uh_os_setting(UH_MEMORY_VARIABLE);
        uh_watch = (uh_watch_mode){.interval = mode ? strtoul(mode, nullptr, 10) : 0,
                                   .is_ready = true,
                                   .is_on = mode != nullptr,
                                   .takes_stacks = mode && strcmp(mode, UH_MEMORY_ZONES) != 0};
    }
    errno = saved_errno;
}

/* A copy of the recorder that has followers goes on after its own destructors, which come before
 * those of the program's libraries. */
[[gnu::constructor]] static void on_load(void)
{
    static uint64_t gate;
    uh_call call = uh_call_begin();
    uh_leader()->join(&gate);
    pthread_atfork(nullptr, nullptr, forget_dice);
    uh_call_end(call, nullptr, 0, 0);
}

/* ---- Sampling ---- */

/* Each byte is sampled with the same chance, so the distance to the next is geometric. */
static size_t draw_distance(void)
{
    uh_watcher *self = &uh_watcher_;
    if (!self->dice)
        self->dice = uh_mix((uint64_t)uh_monotonic_ns()) ^ uh_os_thread_id();
    self->dice += UH_GOLDEN_RATIO;
    double uniform = (double)((uh_mix(self->dice) >> 11) + 1) * 0x1p-53;
    return 1 + (size_t)(log(uniform) / log1p(-1 / (double)uh_watch.interval));
}

static uint64_t count_samples(size_t size)
{
    size_t distance = uh_watcher_.to_sample ? uh_watcher_.to_sample : draw_distance();
    uint64_t samples = 0;
    for (; size >= distance; samples++) {
        size -= distance;
        distance = draw_distance();
    }
    uh_watcher_.to_sample = distance - size;
    return samples;
}

/* ---- Calls ---- */

static inline void record(uh_payload_type type, const uint64_t *words, size_t count)
{
    uh_leader()->record_memory(&heap, type, words, count,
                               type == UH_PAYLOAD_PROMOTION ? &heap : nullptr);
}

UH_APART static void record_with_stack(uintptr_t block, size_t size, uintptr_t caller)
{
    uint64_t samples = size < uh_watch.interval ? count_samples(size) : 0;
    if ((size < uh_watch.interval && samples == 0) || (uh_watch.interval && !uh_sampled_add(block)))
        return;
    uint64_t words[UH_WORD_PLACES + UH_STACK_LIMIT];
    uh_stack stack = uh_take_stack(uh_watcher_.new_caller ? uh_watcher_.new_caller : caller,
                                   words + UH_WORD_PLACES);
    words[UH_WORD_ADDRESS] = block;
    words[UH_WORD_SIZE] = size;
    words[UH_WORD_SAMPLES] = (uint64_t)uh_watch.interval << 32 | samples;
    words[UH_WORD_STACK] = stack.hash | 1;
    record(UH_PAYLOAD_ALLOCATION, words, UH_WORD_PLACES + stack.count);
}

void uh_watch_allocation(uintptr_t block, size_t size, uintptr_t caller)
{
    if (uh_watch.takes_stacks)
        record_with_stack(block, size, caller);
    else
        record(UH_PAYLOAD_ALLOCATION, (uint64_t[]){block, size}, 2);
}

void uh_watch_free(uintptr_t block)
{
    record(UH_PAYLOAD_FREE, (uint64_t[]){block}, 1);
}

/* Another thread may be given the block's address before realloc returns. So for that long the
 * block goes by one that is this thread's alone, which in the trace is no event. */
static uintptr_t aside(void)
{
    return (uintptr_t)&uh_watcher_ + 1;
}

void uh_watch_put_aside(uintptr_t block)
{
    record(UH_PAYLOAD_PROMOTION, (uint64_t[]){block, aside()}, 2);
}

void uh_watch_settle(uintptr_t block, bool freed)
{
    if (freed || (uh_watch.interval && !uh_sampled_add(block)))
        uh_watch_free(aside());
    else
        record(UH_PAYLOAD_PROMOTION, (uint64_t[]){aside(), block}, 2);
}
