#include "preload/next.h"

#include <dlfcn.h>
#include <stdint.h>

/* An allocator that replaces libc's defines these too, as libc may use them. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

uh_next_allocator uh_heap = {
    .malloc = __libc_malloc,
    .calloc = __libc_calloc,
    .realloc = __libc_realloc,
    .free = __libc_free,
};

uh_function *uh_find_function(void *handle, const char *name)
{
    return (uh_function *)(uintptr_t)dlsym(handle, name);
}

#define NEXT(name) .name = (typeof(uh_heap.name))uh_find_function(RTLD_NEXT, #name)

void uh_find_next_allocator(void)
{
    uh_heap = (uh_next_allocator){
        NEXT(malloc),   NEXT(calloc),         NEXT(realloc), NEXT(free),    NEXT(aligned_alloc),
        NEXT(memalign), NEXT(posix_memalign), NEXT(valloc),  NEXT(pvalloc),
    };
}

static const struct link_map *module_of(uh_function *function)
{
    struct dl_find_object found;
    return _dl_find_object((void *)(uintptr_t)function, &found) == 0 ? found.dlfo_link_map
                                                                     : nullptr;
}

bool uh_in_same_module(uh_function *function, uh_function *other)
{
    return module_of(function) == module_of(other);
}
