/* The malloc family, as the program finds it. */
#include "preload/next.h"
#include "preload/watch.h"

#include <errno.h>
#include <malloc.h>
#include <stdckdint.h>
#include <stdlib.h>

/* C23 has these, and older headers do not. */
void free_sized(void *ptr, size_t size);
void free_aligned_sized(void *ptr, size_t alignment, size_t size);

UH_APART static void *watch_malloc(size_t size, uintptr_t caller)
{
    uh_call call = uh_call_begin();
    return uh_call_end(call, uh_heap.malloc(size), size, caller);
}

UH_APART static void watch_free(void *block)
{
    uh_call call = uh_call_begin();
    uh_call_frees(call, block);
    uh_heap.free(block);
    uh_call_end(call, nullptr, 0, 0);
}

static inline void release(void *block)
{
    if (uh_free_passes(block))
        uh_heap.free(block);
    else
        watch_free(block);
}

static void *resize(void *block, size_t size, uintptr_t caller)
{
    uh_call call = uh_call_begin();
    uintptr_t taken = uh_call_takes(call, block) ? (uintptr_t)block : 0;
    if (taken)
        uh_watch_put_aside(taken);
    void *resized = uh_heap.realloc(block, size);
    if (taken)
        uh_watch_settle(taken, resized || size == 0);
    return uh_call_end(call, resized, size, caller);
}

UH_INTERPOSED void *malloc(size_t size)
{
    return uh_allocation_passes(size) ? uh_heap.malloc(size) : watch_malloc(size, UH_CALLER);
}

UH_INTERPOSED void free(void *ptr)
{
    release(ptr);
}

UH_INTERPOSED void free_sized(void *ptr, size_t)
{
    release(ptr);
}

UH_INTERPOSED void free_aligned_sized(void *ptr, size_t, size_t)
{
    release(ptr);
}

UH_INTERPOSED void *calloc(size_t nmemb, size_t size)
{
    uh_call call = uh_call_begin();
    return uh_call_end(call, uh_heap.calloc(nmemb, size), nmemb * size, UH_CALLER);
}

UH_INTERPOSED void *realloc(void *ptr, size_t size)
{
    return resize(ptr, size, UH_CALLER);
}

UH_INTERPOSED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    if (!ckd_mul(&size, nmemb, size))
        return resize(ptr, size, UH_CALLER);
    errno = ENOMEM;
    return nullptr;
}

UH_INTERPOSED void *aligned_alloc(size_t alignment, size_t size)
{
    uh_call call = uh_call_begin();
    return uh_call_end(call, uh_heap.aligned_alloc(alignment, size), size, UH_CALLER);
}

UH_INTERPOSED void *memalign(size_t alignment, size_t size)
{
    uh_call call = uh_call_begin();
    return uh_call_end(call, uh_heap.memalign(alignment, size), size, UH_CALLER);
}

UH_INTERPOSED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    uh_call call = uh_call_begin();
    int error = uh_heap.posix_memalign(memptr, alignment, size);
    uh_call_end(call, error ? nullptr : *memptr, size, UH_CALLER);
    return error;
}

UH_INTERPOSED void *valloc(size_t size)
{
    uh_call call = uh_call_begin();
    return uh_call_end(call, uh_heap.valloc(size), size, UH_CALLER);
}

UH_INTERPOSED void *pvalloc(size_t size)
{
    uh_call call = uh_call_begin();
    return uh_call_end(call, uh_heap.pvalloc(size), size, UH_CALLER);
}
