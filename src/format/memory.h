/* The heap, for the folders that are linked into profiled programs, which may bring their own
 * allocator. In any other program this is libc's, and `free` will do as well. Any thread. */
#ifndef UH_FORMAT_MEMORY_H
#define UH_FORMAT_MEMORY_H

#include <stddef.h>

/* Zeroed, it is libc's. */
typedef struct uh_allocator {
    void *(*reallocate)(void *context, void *memory, size_t size);
    void *context;
} uh_allocator;

/* Only while nothing is allocated, and no other thread allocates. */
void uh_use_allocator(uh_allocator allocator);

/* As calloc, realloc and free. No size may be 0. */
void *uh_allocate(size_t size);
void *uh_reallocate(void *memory, size_t size);
void uh_free(void *memory);

#endif
