/* What becomes of a call to the allocator: whether it is recorded, and with what. Any thread; all
 * of it keeps errno and takes no lock.
 *
 * Only a thread's outermost call counts. That leaves out what one function of the allocator does by
 * way of another, and what the recorder allocates. */
#ifndef UH_PRELOAD_WATCH_H
#define UH_PRELOAD_WATCH_H

#include "preload/sampled.h"
#include "recorder/local.h"

/* Where the program called the function that this is in. */
#define UH_CALLER ((uintptr_t)__builtin_return_address(0))

typedef struct uh_watcher {
    size_t to_sample;     /* bytes, the sampled one included; 0 if no call may go unseen */
    uintptr_t new_caller; /* of an operator new that is about to call malloc, or 0 */
    uint64_t dice;
    bool in_call;
} uh_watcher;

extern UH_THREAD_LOCAL uh_watcher uh_watcher_;

/* The mean bytes between samples, or 0 unless allocations are sampled. */
extern size_t uh_sample_interval;

/* These two are true of most calls under sampling, which then need only be passed on. */

static inline bool uh_allocation_passes(size_t size)
{
    if (!UH_LIKELY(size < uh_watcher_.to_sample && size < uh_sample_interval))
        return false;
    uh_watcher_.to_sample -= size;
    return true;
}

static inline bool uh_free_passes(const void *block)
{
    return UH_LIKELY(uh_sample_interval && !uh_may_be_sampled((uintptr_t)block));
}

typedef struct uh_call {
    size_t to_sample; /* the thread's, put aside */
    bool nested;
    bool counts; /* it is not nested, and the recording goes on */
} uh_call;

/* These go around each other call to the next allocator, which the first finds if need be. The
 * second records `block` unless that is NULL, and returns it. */
uh_call uh_call_begin(void);
void *uh_call_end(uh_call call, void *block, size_t size, uintptr_t caller);

/* Records a free, before the block is released. NULL is allowed. */
void uh_call_frees(uh_call call, const void *block);

/* These go around a realloc, which may or may not free the block. The second is only called if the
 * first returns true. */
bool uh_call_may_free(uh_call call, const void *block);
void uh_call_settle(const void *block, bool freed);

#endif
