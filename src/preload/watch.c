#include "preload/watch.h"

#include "drain/host.h"
#include "preload/next.h"
#include "preload/operators.h"
#include "preload/stack.h"
#include "recorder/engine.h"
#include "recorder/os.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

UH_THREAD_LOCAL uh_watcher uh_watcher_;
size_t uh_sample_interval;

/* These are set before there is a second thread, as starting one allocates. */
static bool is_ready;
static bool is_on;
static bool takes_stacks;

static uh_site heap = {.name = "malloc"};

/* ---- Starting ---- */

static void forget_dice(void)
{
    uh_watcher_.dice = 0;
    uh_watcher_.to_sample = 0;
}

static void get_ready(void)
{
    if (!uh_heap.pvalloc)
        uh_find_next_allocator();
    /* The loader may allocate before libc has set itself up. */
    if (!environ)
        return;
    uh_find_next_operators();
    const char *mode = uh_os_setting(UH_MEMORY_VARIABLE);
    is_ready = true;
    is_on = mode != nullptr;
    takes_stacks = mode && strcmp(mode, UH_MEMORY_ZONES) != 0;
    uh_sample_interval = mode ? strtoul(mode, nullptr, 10) : 0;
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
    return 1 + (size_t)(log(uniform) / log1p(-1 / (double)uh_sample_interval));
}

static uint64_t count_samples(uh_call *call, size_t size)
{
    uint64_t samples = 0;
    if (call->to_sample == 0)
        call->to_sample = draw_distance();
    for (; size >= call->to_sample; samples++) {
        size -= call->to_sample;
        call->to_sample = draw_distance();
    }
    call->to_sample -= size;
    return samples;
}

/* ---- Calls ---- */

static inline void record(uh_payload_type type, const uint64_t *words, size_t count)
{
    uh_leader()->record_memory(&heap, type, words, count,
                               type == UH_PAYLOAD_PROMOTION ? &heap : nullptr);
}

/* Not inlined, so that other calls do without its room on the stack. */
[[gnu::noinline]] static void record_with_stack(uintptr_t block, size_t size, uint64_t samples,
                                                uintptr_t caller)
{
    uint64_t words[UH_WORD_PLACES + UH_STACK_LIMIT];
    uh_stack stack = uh_take_stack(uh_watcher_.new_caller ? uh_watcher_.new_caller : caller,
                                   words + UH_WORD_PLACES);
    words[UH_WORD_ADDRESS] = block;
    words[UH_WORD_SIZE] = size;
    words[UH_WORD_SAMPLES] = (uint64_t)uh_sample_interval << 32 | samples;
    words[UH_WORD_STACK] = stack.hash | 1;
    record(UH_PAYLOAD_ALLOCATION, words, UH_WORD_PLACES + stack.count);
}

static void note_allocation(uh_call *call, uintptr_t block, size_t size, uintptr_t caller)
{
    uint64_t samples = size < uh_sample_interval ? count_samples(call, size) : 0;
    if (size < uh_sample_interval && samples == 0)
        return;
    if (uh_sample_interval && !uh_sampled_add(block))
        return;
    if (takes_stacks)
        record_with_stack(block, size, samples, caller);
    else
        record(UH_PAYLOAD_ALLOCATION, (uint64_t[]){block, size}, 2);
}

uh_call uh_call_begin(void)
{
    uh_watcher *self = &uh_watcher_;
    if (self->in_call)
        return (uh_call){.nested = true};
    uh_call call = {.to_sample = self->to_sample};
    self->in_call = true;
    self->to_sample = 0;
    if (!UH_LIKELY(is_ready)) {
        int saved_errno = errno;
        get_ready();
        errno = saved_errno;
    }
    call.counts = is_on && uh_may_record();
    return call;
}

void *uh_call_end(uh_call call, void *block, size_t size, uintptr_t caller)
{
    if (call.nested)
        return block;
    if (block && call.counts)
        note_allocation(&call, (uintptr_t)block, size, caller);
    uh_watcher_.new_caller = 0;
    uh_watcher_.to_sample = call.to_sample;
    uh_watcher_.in_call = false;
    return block;
}

static bool was_recorded(uh_call call, uintptr_t block)
{
    return block && call.counts && (!uh_sample_interval || uh_sampled_remove(block));
}

void uh_call_frees(uh_call call, const void *block)
{
    if (was_recorded(call, (uintptr_t)block))
        record(UH_PAYLOAD_FREE, (uint64_t[]){(uintptr_t)block}, 1);
}

/* Another thread may be given the block's address before realloc returns. So for that long the
 * block goes by one that is this thread's alone, which in the trace is no event. */
static uintptr_t limbo(void)
{
    return (uintptr_t)&uh_watcher_ + 1;
}

bool uh_call_may_free(uh_call call, const void *block)
{
    if (!was_recorded(call, (uintptr_t)block))
        return false;
    record(UH_PAYLOAD_PROMOTION, (uint64_t[]){(uintptr_t)block, limbo()}, 2);
    return true;
}

void uh_call_settle(const void *block, bool freed)
{
    if (freed || (uh_sample_interval && !uh_sampled_add((uintptr_t)block)))
        record(UH_PAYLOAD_FREE, (uint64_t[]){limbo()}, 1);
    else
        record(UH_PAYLOAD_PROMOTION, (uint64_t[]){limbo(), (uintptr_t)block}, 2);
}
