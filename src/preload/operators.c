/* Every form of C++'s new and delete, as the program finds them.
 *
 * Each operator goes on to the one that it hides, since the program may have replaced some that
 * others are built on. What comes next is one of three things:
 *
 * - the C++ library's, which calls malloc or free, where the call is recorded;
 * - an allocator's own, which may not, so the call is recorded here;
 * - nothing, as when only a plugin uses C++, and then malloc and free stand in.
 *
 * An exception may pass through these frames, so none is thrown inside a uh_call. */
#include "preload/next.h"
#include "preload/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/* How an operator differs from the plain one. */
typedef enum form : unsigned {
    PLAIN = 0,
    ARRAY = 1,
    ALIGNED = 2,
    NOTHROW = 4,
    SIZED = 8, /* only a delete, and never with NOTHROW */
} form;

/* The operators, by their forms, with the names that they have where size_t is unsigned long. */
#define EACH_NEW(X)                                                                                \
    X(PLAIN, _Znwm)                                                                                \
    X(ARRAY, _Znam)                                                                                \
    X(ALIGNED, _ZnwmSt11align_val_t)                                                               \
    X(ALIGNED | ARRAY, _ZnamSt11align_val_t)                                                       \
    X(NOTHROW, _ZnwmRKSt9nothrow_t)                                                                \
    X(NOTHROW | ARRAY, _ZnamRKSt9nothrow_t)                                                        \
    X(NOTHROW | ALIGNED, _ZnwmSt11align_val_tRKSt9nothrow_t)                                       \
    X(NOTHROW | ALIGNED | ARRAY, _ZnamSt11align_val_tRKSt9nothrow_t)

#define EACH_DELETE(X)                                                                             \
    X(PLAIN, _ZdlPv)                                                                               \
    X(ARRAY, _ZdaPv)                                                                               \
    X(ALIGNED, _ZdlPvSt11align_val_t)                                                              \
    X(ALIGNED | ARRAY, _ZdaPvSt11align_val_t)                                                      \
    X(NOTHROW, _ZdlPvRKSt9nothrow_t)                                                               \
    X(NOTHROW | ARRAY, _ZdaPvRKSt9nothrow_t)                                                       \
    X(NOTHROW | ALIGNED, _ZdlPvSt11align_val_tRKSt9nothrow_t)                                      \
    X(NOTHROW | ALIGNED | ARRAY, _ZdaPvSt11align_val_tRKSt9nothrow_t)                              \
    X(SIZED, _ZdlPvm)                                                                              \
    X(SIZED | ARRAY, _ZdaPvm)                                                                      \
    X(SIZED | ALIGNED, _ZdlPvmSt11align_val_t)                                                     \
    X(SIZED | ALIGNED | ARRAY, _ZdaPvmSt11align_val_t)

/* All have up to three arguments, each in a register, so one type serves all forms: a function
 * ignores those that it does not have. */
typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *block, uintptr_t second, uintptr_t third);

typedef struct next_operator {
    const char *name;
    uh_function *function; /* or NULL */
    bool is_allocators;
} next_operator;

#define NAME(form, symbol) [form] = {.name = #symbol},
static next_operator news[] = {EACH_NEW(NAME)};
static next_operator deletes[] = {EACH_DELETE(NAME)};

static atomic_bool are_found; /* it publishes those */

static void find(next_operator *operators, size_t count)
{
    for (next_operator *o = operators; o < operators + count; o++) {
        o->function = uh_find_function(RTLD_NEXT, o->name);
        o->is_allocators = uh_in_same_module(o->function, (uh_function *)uh_heap.malloc);
    }
}

/* Not from the first malloc, as libc may call that under the lock that dlerror takes. The
 * constructors of libraries come before this one, and may use an operator. */
[[gnu::constructor]] static void find_operators(void)
{
    if (are_found)
        return;
    int saved_errno = errno;
    uh_call call = uh_call_begin();
    find(news, UH_COUNT(news));
    find(deletes, UH_COUNT(deletes));
    /* A search that fails leaves a message: this takes it, and then has it freed. */
    while (dlerror())
        continue;
    are_found = true;
    uh_call_end(call, nullptr, 0, 0);
    errno = saved_errno;
}

static inline uh_function *function_of(const next_operator *next)
{
    if (!UH_LIKELY(atomic_load_explicit(&are_found, memory_order_acquire)))
        find_operators();
    return next->function;
}

/* The operator that the caller's module would have used, which knows how to fail. */
static new_function *callers_own(form f, uintptr_t caller)
{
    Dl_info module;
    void *handle = dladdr((const void *)caller, &module)
                       ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : nullptr;
    if (!handle)
        return nullptr;
    uh_function *function = uh_find_function(handle, news[f].name);
    dlclose(handle);
    return uh_in_same_module(function, find_operators) ? nullptr : (new_function *)function;
}

/* Allocates, records and never throws. */
static void *attempt(form f, size_t size, size_t alignment, uintptr_t caller)
{
    uh_call call = uh_call_begin();
    const next_operator *next = &news[f | NOTHROW];
    void *block;
    if (next->function && next->is_allocators)
        block = ((new_function *)next->function)(size, alignment, 0);
    else
        block = f & ALIGNED ? uh_heap.memalign(alignment, size) : uh_heap.malloc(size);
    return uh_call_end(call, block, size, caller);
}

static inline void *allocate(form f, size_t size, uintptr_t second, uintptr_t third,
                             uintptr_t caller)
{
    /* One operator may be built on another. */
    caller = uh_watcher_.new_caller ? uh_watcher_.new_caller : caller;
    new_function *next = (new_function *)function_of(&news[f]);
    if (!next || news[f].is_allocators) {
        void *block = attempt(f, size, second, caller);
        if (UH_LIKELY(block))
            return block;
        next = next ? next : callers_own(f, caller);
        if (!next && !(f & NOTHROW))
            abort();
        if (!next)
            return nullptr;
    }
    uh_watcher_.new_caller = caller;
    void *block = next(size, second, third);
    uh_watcher_.new_caller = 0;
    return block;
}

static inline void release(form f, void *block, uintptr_t second, uintptr_t third)
{
    delete_function *next = (delete_function *)function_of(&deletes[f]);
    if (!next) {
        free(block);
    } else if (!deletes[f].is_allocators || uh_free_passes(block)) {
        next(block, second, third);
    } else {
        uh_call call = uh_call_begin();
        uh_call_frees(call, block);
        next(block, second, third);
        uh_call_end(call, nullptr, 0, 0);
    }
}

#define DEFINE_NEW(form, symbol)                                                                   \
    UH_INTERPOSED new_function symbol;                                                             \
    void *symbol(size_t size, uintptr_t second, uintptr_t third)                                   \
    {                                                                                              \
        return allocate(form, size, second, third, UH_CALLER);                                     \
    }

#define DEFINE_DELETE(form, symbol)                                                                \
    UH_INTERPOSED delete_function symbol;                                                          \
    void symbol(void *block, uintptr_t second, uintptr_t third)                                    \
    {                                                                                              \
        release(form, block, second, third);                                                       \
    }

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
