/* The calling thread's stack, as places in modules. Any thread; it keeps errno, allocates nothing
 * from the heap, and takes no lock for ordinary frames. */
#ifndef UH_PRELOAD_STACK_H
#define UH_PRELOAD_STACK_H

#include <stddef.h>
#include <stdint.h>

/* The innermost calls of a deeper stack are kept, and one more word says so. */
constexpr size_t UH_STACK_CALLS = 128;
constexpr size_t UH_STACK_LIMIT = UH_STACK_CALLS + 1;

typedef struct uh_stack {
    size_t count;
    uint64_t hash;
} uh_stack;

/* Writes the places of format/ring.h, outward from the call that returns to `caller`. */
uh_stack uh_take_stack(uintptr_t caller, uint64_t places[static UH_STACK_LIMIT]);

#endif
