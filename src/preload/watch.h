/* What becomes of a call to the allocator: whether it is recorded, and with what. Any thread; all
 * of it keeps errno and takes no lock.
 *
 * Only a thread's outermost call counts. That leaves out what one function of the allocator does by
 * way of another, and what the recorder allocates. */
#ifndef UH_PRELOAD_WATCH_H
#define UH_PRELOAD_WATCH_H

#include "preload/sampled.h"
#include "recorder/engine.h"
#include "recorder/local.h"

/* Where the program called the function that this is in. */
#define UH_CALLER ((uintptr_t)__builtin_return_address(0))

/* For reading. It is set before there is a second thread, as starting one allocates. */
typedef struct uh_watch_mode {
    size_t interval; /* the mean bytes between samples, or 0 for every call */
    bool is_ready;
    bool is_on;
    bool takes_stacks;
} uh_watch_mode;

extern uh_watch_mode uh_watch;

typedef struct uh_watcher {
    size_t to_sample;     /* bytes, the sampled one included; 0 if no call may go unseen */
    uintptr_t new_caller; /* of an operator new that is about to call malloc, or 0 */
    uint64_t dice;
    bool in_call;
} uh_watcher;

extern UH_THREAD_LOCAL uh_watcher uh_watcher_;

/* These two are true of most calls under sampling, which then need only be passed on. */

static inline bool uh_allocation_passes(size_t size)
{
    if (!UH_LIKELY(size < uh_watcher_.to_sample && size < uh_watch.interval))
        return false;
    uh_watcher_.to_sample -= size;
    return true;
}

static inline bool uh_free_passes(const void *block)
{
    return UH_LIKELY(uh_watch.interval && !uh_may_be_sampled((uintptr_t)block));
}

/* ---- Any other call to the next allocator goes between uh_call_begin and uh_call_end ---- */

typedef struct uh_call {
    size_t to_sample; /* the thread's, put aside */
    bool nested;
    bool counts; /* it is not nested, and the recording goes on */
} uh_call;

/* For the functions below. */
void uh_watch_get_ready(void);
void uh_watch_allocation(uintptr_t block, size_t size, uintptr_t caller);
void uh_watch_free(uintptr_t block);

/* Finds the next allocator, if need be. */
static inline uh_call uh_call_begin(void)
{
    uh_call call = {.to_sample = uh_watcher_.to_sample, .nested = uh_watcher_.in_call};
    if (call.nested)
        return call;
    uh_watcher_.in_call = true;
    uh_watcher_.to_sample = 0;
    if (!UH_LIKELY(uh_watch.is_ready))
        uh_watch_get_ready();
    call.counts = uh_watch.is_on && uh_may_record();
    return call;
}

/* Records `block` unless that is NULL, and returns it. */
static inline void *uh_call_end(uh_call call, void *block, size_t size, uintptr_t caller)
{
    if (call.nested)
        return block;
    uh_watcher_.to_sample = call.to_sample;
    if (block && call.counts && !uh_allocation_passes(size))
        uh_watch_allocation((uintptr_t)block, size, caller);
    uh_watcher_.new_caller = 0;
    uh_watcher_.in_call = false;
    return block;
}

/* Whether the block, which may be NULL, is one whose end must be recorded. It then no longer is. */
static inline bool uh_call_takes(uh_call call, const void *block)
{
    return block && call.counts && (!uh_watch.interval || uh_sampled_remove((uintptr_t)block));
}

/* Before the block is released. */
static inline void uh_call_frees(uh_call call, const void *block)
{
    if (uh_call_takes(call, block))
        uh_watch_free((uintptr_t)block);
}

/* These go around the realloc of a block that was taken, which may or may not free it. */
void uh_watch_put_aside(uintptr_t block);
void uh_watch_settle(uintptr_t block, bool freed);

#endif
