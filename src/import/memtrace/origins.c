#include "import/memtrace/origins.h"

enum {
    LOOK_AHEAD = 8 /* backtraces */
};

struct uh_call {
    uint32_t location;
    uint32_t node;
};

static void move_to(uh_origins *o, const uh_backtrace *backtrace, const uint32_t *locations)
{
    if (backtrace->depth > o->capacity)
        o->calls = g_renew(struct uh_call, o->calls, o->capacity = 2 * (size_t)backtrace->depth);
    for (size_t i = backtrace->kept; i < backtrace->depth; i++)
        o->calls[i].location = locations[i - backtrace->kept];
    o->known = MIN(o->known, backtrace->kept);
}

static uint32_t new_origin(uh_origins *o, size_t depth, uint32_t heap)
{
    uint32_t node = o->known ? o->calls[o->known - 1].node : 0;
    for (; o->known < depth; o->known++)
        node = o->calls[o->known].node =
            uh_stacks_call(o->stacks, node, o->calls[o->known].location);
    return uh_stacks_new_origin(o->stacks,
                                (struct uh_origin_record){.heap = heap, o->track, .stack = node});
}

static uint32_t origin_of(uh_origins *o, const uh_backtrace *backtrace, uint32_t heap)
{
    uint64_t *id = uh_table_place(&o->ids, backtrace->hash);
    if (!id) {
        o->stacks->records.failed = true;
        return 0;
    }
    if (*id == 0)
        *id = new_origin(o, backtrace->depth, heap);
    return (uint32_t)*id;
}

void uh_find_origins(uh_origins *origins, const uh_backtrace_list *list, uh_heap_deed *deeds)
{
    const uint32_t *locations = list->locations;
    for (size_t i = 0; i < list->count; i++, deeds++) {
        if (i + LOOK_AHEAD < list->count)
            uh_table_expect(&origins->ids, list->backtraces[i + LOOK_AHEAD].hash);
        const uh_backtrace *backtrace = &list->backtraces[i];
        move_to(origins, backtrace, locations);
        locations += backtrace->depth - backtrace->kept;
        while (deeds->kind != UH_HEAP_ALLOCATES)
            deeds++;
        deeds->origin = origin_of(origins, backtrace, deeds->heap);
    }
}

void uh_origins_free(uh_origins *origins)
{
    uh_table_clear(&origins->ids);
    g_free(origins->calls);
}
