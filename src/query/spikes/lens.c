#include "query/spikes/lens.h"

#include "reader/bisect.h"

enum {

    KEPT_BLOCKS = 12,
    KEPT_OF_A_TRACK = 2, /* so that reading on through one track does not push out the others */
};

typedef struct kept_block {
    const uh_block *block; /* NULL if there is none */
    uint64_t last_use;
    uh_scanner scanner;
    GArray *parents; /* uint32_t, by zone; empty until they are needed */
} kept_block;

struct uh_lens {
    uh_trace *trace;
    uh_paths paths;
    kept_block kept[KEPT_BLOCKS];
    uint64_t uses;

    /* With room for all zones of the block at hand. */
    uh_glimpse *glimpses;
    uint32_t *stack; /* by depth, the path that a zone there goes on from */
    size_t room;
};

uh_lens *uh_lens_new(uh_trace *trace, const uh_timers *timers)
{
    uh_lens *lens = g_new0(uh_lens, 1);
    lens->trace = trace;
    lens->paths = uh_paths_new(timers);
    for (kept_block *kept = lens->kept; kept < lens->kept + KEPT_BLOCKS; kept++)
        kept->parents = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return lens;
}

void uh_lens_free(uh_lens *lens)
{
    for (kept_block *kept = lens->kept; kept < lens->kept + KEPT_BLOCKS; kept++) {
        uh_scanner_free(&kept->scanner);
        g_array_unref(kept->parents);
    }
    uh_paths_free(&lens->paths);
    g_free(lens->glimpses);
    g_free(lens->stack);
    g_free(lens);
}

const uh_trace *uh_lens_trace(const uh_lens *lens)
{
    return lens->trace;
}

const uh_paths *uh_lens_paths(const uh_lens *lens)
{
    return &lens->paths;
}

/* Where a block is kept, or else the place that it should take. */
static kept_block *place_for(uh_lens *lens, const uh_block *block)
{
    kept_block *oldest = lens->kept;
    kept_block *oldest_of_track = nullptr;
    size_t of_track = 0;
    for (kept_block *kept = lens->kept; kept < lens->kept + KEPT_BLOCKS; kept++) {
        if (kept->block == block)
            return kept;
        if (kept->last_use < oldest->last_use)
            oldest = kept;
        if (kept->block && kept->block->track == block->track &&
            (of_track++ == 0 || kept->last_use < oldest_of_track->last_use))
            oldest_of_track = kept;
    }
    return of_track >= KEPT_OF_A_TRACK ? oldest_of_track : oldest;
}

static kept_block *keep(uh_lens *lens, const uh_block *block)
{
    kept_block *kept = place_for(lens, block);
    kept->last_use = ++lens->uses;
    if (kept->block != block) {
        kept->block = uh_scanner_walk(&kept->scanner, lens->trace, block) ? block : nullptr;
        g_array_set_size(kept->parents, 0);
    }
    if (kept->scanner.walk.zone_count >= lens->room) {
        lens->room = kept->scanner.walk.zone_count + 1;
        lens->glimpses = g_renew(uh_glimpse, lens->glimpses, lens->room);
        lens->stack = g_renew(uint32_t, lens->stack, lens->room);
    }
    return kept->block ? kept : nullptr;
}

const uh_walk *uh_lens_walk(uh_lens *lens, const uh_block *block)
{
    const kept_block *kept = keep(lens, block);
    return kept ? &kept->scanner.walk : nullptr;
}

/* The index of the first zone that starts at or after a time. */
static size_t first_from(const uh_walk *walk, int64_t time_ns)
{
    return UH_COUNT_BELOW(walk->zones, walk->zone_count, start_ns, time_ns);
}

/* Zones must come in order, and after their ancestors. */
static inline uh_glimpse glimpse_of(uh_lens *lens, const uh_zone *zone)
{
    uint32_t path =
        uh_path_at_depth(&lens->paths, zone->depth, lens->stack[zone->depth], zone->site);
    lens->stack[zone->depth + 1] = path;
    return (uh_glimpse){zone, path};
}

static void show(uh_excerpt *excerpt, const uh_block *block, uh_window window,
                 uh_excerpt_visit *visit, void *context)
{
    excerpt->window =
        (uh_window){uh_max(window.from_ns, block->begin_ns), uh_min(window.to_ns, block->end_ns)};
    if (excerpt->count > 0) {
        visit(context, excerpt);
        excerpt->is_first = false;
    }
}

/* ---- Frames ---- */

/* Several zones may share the frame's start. */
static const uh_zone *find_frame(const uh_walk *walk, const uh_frame *frame)
{
    for (size_t i = first_from(walk, frame->start_ns);
         i < walk->zone_count && walk->zones[i].start_ns == frame->start_ns; i++) {
        const uh_zone *zone = &walk->zones[i];
        bool ends_alike = zone->end_ns == frame->start_ns + frame->duration_ns;
        if (zone->depth == frame->depth && (ends_alike || (zone->flags & UH_ZONE_ELSEWHERE)))
            return zone;
    }
    return nullptr;
}

static size_t glimpse_frame(uh_lens *lens, const uh_walk *walk, const uh_frame *frame)
{
    const uh_zone *zone = find_frame(walk, frame);
    if (!zone)
        return 0;
    const uh_zone *end = walk->zones + walk->zone_count;
    const unsigned depth = zone->depth;
    uh_glimpse *next = lens->glimpses;
    lens->stack[depth] = 0;
    do
        *next++ = glimpse_of(lens, zone++);
    while (zone < end && zone->depth > depth);
    return (size_t)(next - lens->glimpses);
}

void uh_look_at_frame(uh_lens *lens, const uh_frame *frame, uh_excerpt_visit *visit, void *context)
{
    const uh_track *track = uh_track_at(lens->trace, frame->track);
    uh_window span = uh_span_of(frame);
    uh_excerpt excerpt = {.is_first = true};
    for (const uh_block *block = uh_block_reaching(track, span.from_ns);
         block < track->blocks + track->block_count && block->begin_ns <= span.to_ns; block++) {
        const uh_walk *walk = uh_lens_walk(lens, block);
        excerpt.count = walk ? glimpse_frame(lens, walk, frame) : 0;
        excerpt.zones = lens->glimpses;
        show(&excerpt, block, span, visit, context);
    }
}

/* ---- Windows ---- */

static const uint32_t *parents_in(uh_lens *lens, kept_block *kept)
{
    const uh_walk *walk = &kept->scanner.walk;
    if (kept->parents->len < walk->zone_count) {
        g_array_set_size(kept->parents, (guint)walk->zone_count);
        lens->stack[0] = UH_NO_ZONE;
        for (uint32_t i = 0; i < walk->zone_count; i++) {
            g_array_index(kept->parents, uint32_t, i) = lens->stack[walk->zones[i].depth];
            lens->stack[walk->zones[i].depth + 1] = i;
        }
    }
    return (const uint32_t *)kept->parents->data;
}

static size_t glimpse_window(uh_lens *lens, kept_block *kept, uh_window window)
{
    const uh_walk *walk = &kept->scanner.walk;
    const uint32_t *parents = parents_in(lens, kept);
    size_t first = first_from(walk, window.from_ns);

    /* The zones that reach in from before are the last to start there, and its ancestors. One that
     * ends just as the window starts may still be the parent of an instant in it. */
    size_t count = 0;
    for (uint32_t i = first ? (uint32_t)first - 1 : UH_NO_ZONE; i != UH_NO_ZONE; i = parents[i]) {
        const uh_zone *zone = &walk->zones[i];
        bool is_parent = first < walk->zone_count && zone->depth < walk->zones[first].depth;
        if (count == 0 && (zone->end_ns > window.from_ns || is_parent))
            count = (size_t)zone->depth + 1;
        lens->glimpses[zone->depth].zone = zone;
    }
    lens->stack[0] = 0;
    for (size_t depth = 0; depth < count; depth++)
        lens->glimpses[depth] = glimpse_of(lens, lens->glimpses[depth].zone);
    for (size_t i = first; i < walk->zone_count && walk->zones[i].start_ns < window.to_ns; i++)
        lens->glimpses[count++] = glimpse_of(lens, &walk->zones[i]);
    return count;
}

void uh_look_at_window(uh_lens *lens, uint32_t track, uh_window window, uh_excerpt_visit *visit,
                       void *context)
{
    const uh_track *lane = uh_track_at(lens->trace, track);
    uh_excerpt excerpt = {.is_first = true};
    for (const uh_block *block = uh_block_reaching(lane, window.from_ns);
         block < lane->blocks + lane->block_count && block->begin_ns < window.to_ns; block++) {
        kept_block *kept = keep(lens, block);
        excerpt.count = kept ? glimpse_window(lens, kept, window) : 0;
        excerpt.zones = lens->glimpses;
        show(&excerpt, block, window, visit, context);
    }
}
