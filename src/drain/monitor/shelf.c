#include "drain/monitor/shelf.h"

size_t uh_shelf_next_root(const uh_shelf *shelf, size_t index)
{
    while (index < shelf->count && uh_shelf_at(shelf, index)->depth > 0)
        index++;
    return index;
}

void uh_shelf_forget(uh_shelf *shelf, size_t oldest)
{
    shelf->first = uh_shelf_place(shelf, oldest);
    shelf->count -= oldest;
}

/* If memory runs out, the shelf stays as it is. */
static void reshape(uh_shelf *shelf, size_t capacity, bool has_uses)
{
    uh_kept_zone *zones = uh_reallocate(NULL, capacity * sizeof *zones);
    uh_kept_uses *uses = has_uses ? uh_allocate(capacity * sizeof *uses) : NULL;
    uh_shelf reshaped = {zones, uses, capacity, 0, shelf->count, shelf->lost};
    if (!zones || (has_uses && !uses)) {
        uh_shelf_free(&reshaped);
        return;
    }
    for (size_t i = 0; i < shelf->count; i++) {
        zones[i] = *uh_shelf_at(shelf, i);
        if (uses && shelf->uses)
            uses[i] = *uh_shelf_uses_at(shelf, i);
    }
    uh_shelf_free(shelf);
    *shelf = reshaped;
}

static void make_room(uh_shelf *shelf, size_t count, size_t limit, bool has_uses)
{
    size_t capacity = shelf->capacity;
    if (shelf->count + count > capacity && capacity < limit)
        capacity = 2 * (shelf->count + count) < limit ? 2 * (shelf->count + count) : limit;
    if (capacity > shelf->capacity || (has_uses && !shelf->uses))
        reshape(shelf, capacity, has_uses || shelf->uses);
}

/* To a place from which they do not wrap around. */
static void put(uh_shelf *shelf, size_t place, const uh_kept_zone *zones, const uh_kept_uses *uses,
                size_t count, uint32_t root_depth)
{
    if (count == 0)
        return;
    memcpy(shelf->zones + place, zones, count * sizeof *zones);
    for (size_t i = 0; root_depth > 0 && i < count; i++)
        shelf->zones[place + i].depth -= root_depth;
    for (size_t i = 0; shelf->uses && i < count; i++)
        shelf->uses[place + i] = uses ? uses[i] : (uh_kept_uses){0};
    shelf->count += count;
}

void uh_shelf_add(uh_shelf *shelf, const uh_kept_zone *zones, const uh_kept_uses *uses,
                  size_t count, size_t limit)
{
    if (count == 0)
        return;
    make_room(shelf, count, limit, uses != NULL);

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

    size_t place = uh_shelf_place(shelf, shelf->count);
    size_t part = kept < shelf->capacity - place ? kept : shelf->capacity - place;
    put(shelf, place, zones + skipped, uses ? uses + skipped : NULL, part, root_depth);
    put(shelf, 0, zones + skipped + part, uses ? uses + skipped + part : NULL, kept - part,
        root_depth);
}

void uh_shelf_free(uh_shelf *shelf)
{
    uh_free(shelf->uses);
    uh_free(shelf->zones);
}
