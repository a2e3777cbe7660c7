#include "reader/opening.h"

#include "reader/replay.h"

static const uh_zone *zone_at(const uh_opening *opening, size_t depth)
{
    return &g_array_index(opening->zones, uh_zone, depth);
}

static bool is_first_note(const uh_opening *opening, const uh_walk *walk, const uh_note *note)
{
    if (note->zone == UH_NO_ZONE || !uh_describes_zone(note))
        return false;
    const uh_zone *zone = &walk->zones[note->zone];
    bool lasts = zone->end_ns > zone->start_ns || (zone->flags & UH_ZONE_ELSEWHERE);
    return lasts && note->time_ns == zone->start_ns && zone->depth < opening->zones->len &&
           zone->start_ns == zone_at(opening, zone->depth)->start_ns;
}

static void take_first_notes(uh_opening *opening, const uh_walk *walk)
{
    for (const uh_note *note = walk->notes; note < walk->notes + walk->note_count; note++) {
        if (!is_first_note(opening, walk, note))
            continue;
        const char *copy = g_string_chunk_insert_len(
            opening->records, (const char *)note->record.data, (gssize)note->record.size);
        uh_note kept = {opening->from_ns, walk->zones[note->zone].depth,
                        (uh_span){(const uint8_t *)copy, note->record.size}};
        g_array_append_val(opening->notes, kept);
    }
}

/* Reads only the blocks in which the zones began, however long ago that was. */
static void find_notes(uh_opening *opening, uh_trace *trace, const uh_track *track)
{
    uint32_t wanted = uh_note_bit(UH_NOTE_ARGUMENT) | uh_note_bit(UH_NOTE_BUDGET);
    const uh_block *block = track->blocks;
    const uh_block *end = track->blocks + track->block_count;
    for (guint depth = 0; depth < opening->zones->len; depth++) {
        int64_t start_ns = zone_at(opening, depth)->start_ns;
        block = MAX(block, uh_block_reaching(track, start_ns));
        for (; block < end && block->begin_ns <= start_ns; block++) {
            if ((block->notes & wanted) && uh_scanner_walk(&opening->scanner, trace, block))
                take_first_notes(opening, &opening->scanner.walk);
        }
    }
}

static void clear(uh_opening *opening)
{
    g_clear_pointer(&opening->zones, g_array_unref);
    g_clear_pointer(&opening->notes, g_array_unref);
    g_clear_pointer(&opening->records, g_string_chunk_free);
}

void uh_opening_find(uh_opening *opening, uh_trace *trace, const uh_track *track, int64_t from_ns)
{
    clear(opening);
    opening->from_ns = from_ns;
    opening->zones = g_array_new(FALSE, FALSE, sizeof(uh_zone));
    opening->notes = g_array_new(FALSE, FALSE, sizeof(uh_note));
    opening->records = g_string_chunk_new(1 << 12);

    const uh_block *block = uh_block_reaching(track, from_ns + 1);
    if (from_ns == 0 || block == track->blocks + track->block_count || block->begin_ns > from_ns ||
        !uh_scanner_walk(&opening->scanner, trace, block))
        return;
    const uh_walk *walk = &opening->scanner.walk;
    for (const uh_zone *zone = walk->zones; zone < walk->zones + walk->zone_count; zone++) {
        if (zone->start_ns < from_ns && zone->end_ns > from_ns)
            g_array_append_val(opening->zones, *zone);
    }
    find_notes(opening, trace, track);
}

/* Removes a chain of zones, the first of which has its depth as its index. */
static void remove_zones(uh_walk *walk, uint32_t first, uint32_t count)
{
    unsigned ancestors = count;
    walk->zone_count -= count;
    for (size_t i = first; i < walk->zone_count; i++) {
        uh_zone zone = walk->zones[i + count];
        ancestors = zone.depth < first ? 0 : MIN(ancestors, zone.depth - first);
        zone.depth = (zone.depth - ancestors) & 0xffffff;
        walk->zones[i] = zone;
    }

    size_t kept = 0;
    for (size_t i = 0; i < walk->note_count; i++) {
        uh_note note = walk->notes[i];
        bool orphan = note.zone >= first && note.zone < first + count;
        if (orphan)
            note.zone = first > 0 ? first - 1 : UH_NO_ZONE;
        else if (note.zone >= first && note.zone != UH_NO_ZONE)
            note.zone -= count;
        if (!orphan || !uh_describes_zone(&note))
            walk->notes[kept++] = note;
    }
    walk->note_count = kept;
}

static bool only_touches(const uh_zone *zone, int64_t from_ns)
{
    return (zone->flags & UH_ZONE_CLIPPED) && zone->end_ns == from_ns;
}

void uh_opening_trim(const uh_opening *opening, uh_walk *walk)
{
    /* All that began before the window and reaches it is one chain, at the start of the walk. */
    uh_zone *zones = walk->zones;
    uint32_t through = 0;
    while (through < MIN(opening->zones->len, walk->zone_count) && zones[through].depth == through)
        zones[through++].flags |= UH_ZONE_RESUMED;
    uint32_t end = through;
    while (end < walk->zone_count && zones[end].depth == end &&
           only_touches(&zones[end], opening->from_ns))
        end++;
    if (end > through)
        remove_zones(walk, through, end - through);
}

void uh_opening_free(uh_opening *opening)
{
    clear(opening);
    uh_scanner_free(&opening->scanner);
}
