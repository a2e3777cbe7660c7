#include "format/memory.h"

#include <stdlib.h>
#include <string.h>

static uh_allocator current;

void uh_use_allocator(uh_allocator allocator)
{
    current = allocator;
}

void *uh_allocate(size_t size)
{
    if (!current.reallocate)
        return calloc(1, size);
    void *memory = current.reallocate(current.context, NULL, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *uh_reallocate(void *memory, size_t size)
{
    return current.reallocate ? current.reallocate(current.context, memory, size)
                              : realloc(memory, size);
}

void uh_free(void *memory)
{
    if (!current.reallocate)
        free(memory);
    else if (memory)
        current.reallocate(current.context, memory, 0);
}
