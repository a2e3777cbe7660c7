#include "format/walker.h"

/* Puts the zones that are open at the block's beginning on the stack. */
static bool resume(uh_walk *walk, const uh_block *block, uh_cursor *open, uint64_t unit_ns,
                   uint32_t site_count)
{
    uint64_t oldest = (uint64_t)block->begin_ns / unit_ns;
    for (size_t depth = 0; depth < walk->zone_count; depth++) {
        uint64_t site = uh_take_varint(open);
        uint64_t age = uh_take_varint(open);
        uint64_t self = uh_take_varint(open);
        int64_t budget_ns = uh_take_time(open, 1, INT64_MAX);
        if (age > oldest || self > age)
            return false;
        oldest = age;
        walk->stack[depth] = (uint32_t)depth;
        walk->carried[depth] = (struct uh_carried){(int64_t)(self * unit_ns), budget_ns};
        walk->zones[depth] = (uh_zone){
            .start_ns = block->begin_ns - (int64_t)(age * unit_ns),
            .self_ns = walk->carried[depth].self_ns,
            .site = uh_known_site(site, site_count),
            .depth = depth & 0xffffff,
            .flags = UH_ZONE_RESUMED,
        };
    }
    return !open->failed;
}

static bool take_note(uh_walk *walk, uh_cursor *records, int64_t time_ns, size_t depth)
{
    const uint8_t *first = records->at;
    uint64_t kind = uh_take_varint(records);
    uh_take_span(records);
    if (records->failed ||
        !uh_grow(&walk->notes, &walk->note_capacity, walk->note_count + 1, sizeof *walk->notes))
        return false;

    uint32_t zone = depth ? walk->stack[depth - 1] : UH_NO_ZONE;
    if (kind == UH_NOTE_UNFINISHED && depth)
        walk->zones[zone].flags |= UH_ZONE_UNFINISHED;
    else
        walk->notes[walk->note_count++] =
            (uh_note){time_ns, zone, {first, (size_t)(records->at - first)}};
    return true;
}

/* Runs through the events. The zones still open are left on the stack, their number in `*open`,
 * and the innermost one has its exclusive time up to the block's end.
 *
 * This is the hot loop of every query, which is why all of its state is in local variables. */
static bool run(uh_walk *walk, const uh_block *block, const uh_columns *columns, uint64_t unit_ns,
                uint32_t site_count, size_t *open)
{
    uh_cursor ops = uh_cursor_over(columns->of[UH_COLUMN_OPS]);
    uh_cursor begins = uh_cursor_over(columns->of[UH_COLUMN_BEGINS]);
    uh_cursor ends = uh_cursor_over(columns->of[UH_COLUMN_ENDS]);
    uh_cursor records = uh_cursor_over(columns->of[UH_COLUMN_RECORDS]);
    uh_zone *zones = walk->zones;
    uint32_t *stack = walk->stack;
    size_t count = walk->zone_count;
    size_t depth = count;
    uh_zone outside = {0};
    uh_zone *top = depth ? &zones[depth - 1] : &outside;
    uint64_t units_left = (uint64_t)(block->end_ns - block->begin_ns) / unit_ns;
    int64_t now = block->begin_ns;

    while (uh_cursor_more(&ops)) {
        uint64_t op = uh_take_varint(&ops);
        uint64_t units = op == UH_OP_END ? uh_take_varint(&ends) : uh_take_varint(&begins);
        if (units > units_left)
            return false;
        units_left -= units;
        now += (int64_t)(units * unit_ns);
        top->self_ns += (int64_t)(units * unit_ns);

        if (op == UH_OP_END) {
            if (depth == 0)
                return false;
            top->end_ns = now;
            top = --depth ? &zones[stack[depth - 1]] : &outside;
        } else if (UH_LIKELY(op != UH_OP_NOTE)) {
            if (begins.failed)
                return false;
            top = &zones[count];
            *top = (uh_zone){
                now, 0, 0, uh_known_site(op - UH_OP_NOTE, site_count), depth & 0xffffff, 0};
            stack[depth++] = (uint32_t)count++;
        } else if (!take_note(walk, &records, now, depth)) {
            return false;
        }
    }
    top->self_ns += block->end_ns - now;
    walk->zone_count = count;
    *open = depth;
    return !ops.failed && !begins.failed && !ends.failed;
}

bool uh_walk_block(uh_walk *walk, const uh_block *block, const uh_columns *columns,
                   uint32_t site_count, bool last)
{
    uh_cursor open = uh_cursor_over(columns->of[UH_COLUMN_OPEN]);
    uint64_t unit_ns = uh_take_unit(&open);
    uint64_t resumed = uh_take_varint(&open);
    if (open.failed || resumed > UH_MAX_DEPTH)
        return false;

    /* Each zone that begins takes at least a byte from its column of times. */
    size_t most = (size_t)resumed + columns->of[UH_COLUMN_BEGINS].size;
    if (most > (size_t)4 * UH_MAX_BLOCK_ZONES ||
        !uh_grow(&walk->zones, &walk->zone_capacity, most, sizeof *walk->zones) ||
        !uh_grow(&walk->stack, &walk->stack_capacity, most, sizeof *walk->stack) ||
        !uh_grow(&walk->carried, &walk->carried_capacity, resumed, sizeof *walk->carried))
        return false;

    walk->zone_count = (size_t)resumed;
    walk->note_count = 0;
    size_t depth = 0;
    if (!resume(walk, block, &open, unit_ns, site_count) ||
        !run(walk, block, columns, unit_ns, site_count, &depth))
        return false;

    while (depth > 0) {
        uh_zone *zone = &walk->zones[walk->stack[--depth]];
        zone->end_ns = block->end_ns;
        zone->flags |= last ? UH_ZONE_OPEN | UH_ZONE_UNFINISHED : UH_ZONE_OPEN | UH_ZONE_ELSEWHERE;
    }
    return true;
}

/* A zone that ends just as the window starts is outside it, but may hold an instant that is inside.
 * So it stays, as an ancestor that is not counted. */
static bool stays(const uh_zone *zone, uh_window window)
{
    return zone->start_ns < window.to_ns && zone->end_ns >= window.from_ns;
}

static void cut(uh_zone *zone, uh_window window)
{
    bool continues = zone->flags & UH_ZONE_ELSEWHERE;
    if (!uh_overlaps(window, zone->start_ns, zone->end_ns))
        zone->flags |= UH_ZONE_ELSEWHERE;
    if (zone->start_ns < window.from_ns) {
        zone->start_ns = window.from_ns;
        zone->flags |= UH_ZONE_CLIPPED;
    }
    if (zone->end_ns > window.to_ns || (continues && zone->end_ns == window.to_ns)) {
        zone->end_ns = window.to_ns;
        zone->flags = (zone->flags & UH_ZONE_RESUMED) | UH_ZONE_CLIPPED;
    }
}

/* Drops the notes outside the window, and renumbers the zones of the others to what they will be
 * once the zones outside it are dropped too. */
static void clip_notes(uh_walk *walk, uh_window window)
{
    uint32_t *renumbered = walk->stack;
    uint32_t zones_kept = 0;
    for (size_t i = 0; walk->note_count > 0 && i < walk->zone_count; i++)
        renumbered[i] = stays(&walk->zones[i], window) ? zones_kept++ : UH_NO_ZONE;

    size_t kept = 0;
    for (size_t i = 0; i < walk->note_count; i++) {
        uh_note note = walk->notes[i];
        if (note.zone != UH_NO_ZONE)
            note.zone = renumbered[note.zone];
        if (note.time_ns >= window.from_ns && note.time_ns < window.to_ns)
            walk->notes[kept++] = note;
    }
    walk->note_count = kept;
}

/* Takes from the exclusive time that resumed zones carry all that lies before the window. */
static void clip_carried(uh_walk *walk, const uh_block *block, uh_window window,
                         const int64_t *self_before_ns, size_t open_count)
{
    for (size_t i = 0; i < walk->zone_count && (walk->zones[i].flags & UH_ZONE_RESUMED); i++) {
        int64_t ns = walk->carried[i].self_ns;
        if (walk->zones[i].start_ns < window.from_ns && i < open_count)
            ns -= self_before_ns[i];
        ns = uh_max(uh_min(ns, block->begin_ns - window.from_ns), 0);
        walk->zones[i].self_ns += ns - walk->carried[i].self_ns;
        walk->carried[i].self_ns = ns;
    }
}

void uh_walk_clip(uh_walk *walk, const uh_block *block, uh_window window,
                  const int64_t *self_before_ns, size_t open_count)
{
    clip_carried(walk, block, window, self_before_ns, open_count);
    if (block->begin_ns > window.from_ns && block->end_ns < window.to_ns) {
        /* Only the first few zones are cut, as in each block under a zone that spans the trace. */
        for (size_t i = 0; i < walk->zone_count && walk->zones[i].start_ns < window.from_ns; i++)
            cut(&walk->zones[i], window);
        return;
    }

    clip_notes(walk, window);
    size_t kept = 0;
    for (size_t i = 0; i < walk->zone_count; i++) {
        uh_zone zone = walk->zones[i];
        if (!stays(&zone, window))
            continue;

        int64_t carried_ns = zone.flags & UH_ZONE_RESUMED ? walk->carried[zone.depth].self_ns : 0;
        cut(&zone, window);

        /* Within the block, exclusive time is worked out anew from what is left of the children. */
        int64_t here_ns = zone.end_ns - uh_max(zone.start_ns, block->begin_ns);
        zone.self_ns = carried_ns + here_ns;
        if (zone.depth > 0)
            walk->zones[walk->stack[zone.depth - 1]].self_ns -= here_ns;
        walk->stack[zone.depth] = (uint32_t)kept;
        walk->zones[kept++] = zone;
    }
    walk->zone_count = kept;
}

void uh_walk_free(uh_walk *walk)
{
    uh_free(walk->zones);
    uh_free(walk->notes);
    uh_free(walk->stack);
    uh_free(walk->carried);
    *walk = (uh_walk){0};
}
