#include "drain/monitor/shelf.h"

size_t uh_shelf_next_root(const uh_shelf *shelf, size_t index)
{
    while (index < shelf->count && uh_shelf_at(shelf, index)->depth > 0)
        index++;
    return index;
}

void uh_shelf_forget(uh_shelf *shelf, size_t oldest)
{
    if (oldest == 0)
        return;
    shelf->first = (shelf->first + oldest) % shelf->capacity;
    shelf->count -= oldest;
}

/* If memory runs out, the shelf stays as it is. */
static void lengthen(uh_shelf *shelf, size_t capacity)
{
    uh_kept_zone *zones = uh_reallocate(NULL, capacity * sizeof *zones);
    if (!zones)
        return;
    for (size_t i = 0; i < shelf->count; i++)
        zones[i] = *uh_shelf_at(shelf, i);
    uh_free(shelf->zones);
    *shelf = (uh_shelf){zones, capacity, 0, shelf->count, shelf->lost};
}

void uh_shelf_add(uh_shelf *shelf, const uh_kept_zone *zones, size_t count, size_t limit)
{
    if (count == 0)
        return;
    if (shelf->count + count > shelf->capacity && shelf->capacity < limit)
        lengthen(shelf, 2 * (shelf->count + count) < limit ? 2 * (shelf->count + count) : limit);

    /* Of too many, the last trees are kept, or else the start of the last. */
    uint32_t root_depth = zones->depth;
    size_t skipped = 0;
    for (size_t i = 1; i < count && count - skipped > shelf->capacity; i++)
        skipped = zones[i].depth == root_depth ? i : skipped;
    size_t kept = count - skipped < shelf->capacity ? count - skipped : shelf->capacity;
    size_t excess =
        shelf->count + kept > shelf->capacity ? shelf->count + kept - shelf->capacity : 0;
    size_t evicted = skipped > 0 ? shelf->count : uh_shelf_next_root(shelf, excess);
    uh_shelf_forget(shelf, evicted);
    shelf->lost += (int64_t)(evicted + count - kept);

    size_t place = shelf->first + shelf->count;
    for (size_t i = skipped; i < skipped + kept; i++, place++) {
        place -= place >= shelf->capacity ? shelf->capacity : 0;
        shelf->zones[place] = zones[i];
        shelf->zones[place].depth -= root_depth;
    }
    shelf->count += kept;
}

void uh_shelf_free(uh_shelf *shelf)
{
    uh_free(shelf->zones);
}
