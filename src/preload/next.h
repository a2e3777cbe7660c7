/* The allocator that the program would have had without the interposer: libc's, or one that it
 * links or preloads. Any thread, once it has been found. */
#ifndef UH_PRELOAD_NEXT_H
#define UH_PRELOAD_NEXT_H

#include <stddef.h>

#define UH_INTERPOSED [[gnu::visibility("default")]]

typedef struct uh_next_allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
} uh_next_allocator;

/* The first four work from the start, for whatever allocates during the search. */
extern uh_next_allocator uh_heap;

/* Once, while the process has one thread. */
void uh_find_next_allocator(void);

/* A function of any type, to be cast to its own. */
typedef void uh_function(void);

/* As dlsym. */
uh_function *uh_find_function(void *handle, const char *name);

bool uh_in_same_module(uh_function *function, uh_function *other);

#endif
