#include "reader/replay.h"

#include "reader/opening.h"
#include "reader/turnstile.h"

#include <stdatomic.h>

/* With fewer zones in a block, handing the turn to another thread costs more than the work. */
enum {
    ZONES_WORTH_A_TURN = 512
};

typedef struct replay {
    uh_selection selection;
    const uh_listener *listener;
    uh_turnstile turnstile;
    atomic_bool stopped; /* relaxed: outside a turn it only saves needless work */

    /* These belong to the thread whose turn it is. */
    uint32_t track;
    uh_opening opening;
    GArray *open;   /* uh_zone: those that the latest walk left open */
    int64_t now_ns; /* where that walk ended */
} replay;

int64_t uh_wall_time(const uh_trace *trace, int64_t time_ns)
{
    return trace->wall_ns > 0 ? uh_min(trace->wall_ns, INT64_MAX - time_ns) + time_ns : 0;
}

int64_t uh_monotonic_time(const uh_trace *trace, int64_t time_ns)
{
    return uh_min(trace->monotonic_ns, INT64_MAX - time_ns) + time_ns;
}

bool uh_clip_gap(uh_gap *gap, uh_window window, const bool *tracks)
{
    if ((gap->track != 0 && !tracks[gap->track]) || gap->begin_ns >= window.to_ns ||
        gap->end_ns < window.from_ns)
        return false;
    /* The count is a lower bound, and they may all have been in the part that goes. */
    if (gap->begin_ns < window.from_ns || gap->end_ns > window.to_ns)
        gap->events = 0;
    gap->begin_ns = uh_max(gap->begin_ns, window.from_ns);
    gap->end_ns = uh_min(gap->end_ns, window.to_ns);
    return true;
}

static bool has_stopped(replay *r)
{
    return atomic_load_explicit(&r->stopped, memory_order_relaxed);
}

/* Returns whether the listener was given the walk. */
static bool give_in_turn(replay *r, unsigned worker, const uh_walk *walk)
{
    if (has_stopped(r))
        return false;
    if (!r->listener->in_turn(r->listener->context, worker, r->track, walk))
        atomic_store_explicit(&r->stopped, true, memory_order_relaxed);
    return true;
}

static void give_after_turn(const replay *r, unsigned worker, uint32_t track, const uh_walk *walk)
{
    if (r->listener->after_turn)
        r->listener->after_turn(r->listener->context, worker, track, walk);
}

static size_t count_resumed(const uh_walk *walk)
{
    size_t count = 0;
    while (count < walk->zone_count && (walk->zones[count].flags & UH_ZONE_RESUMED))
        count++;
    return count;
}

/* How many of the open zones a walk resumes. */
static size_t count_survivors(const replay *r, const uh_walk *next, size_t resumed)
{
    const uh_zone *open = (const uh_zone *)r->open->data;
    size_t count = 0;
    while (count < MIN(resumed, r->open->len) && open[count].site == next->zones[count].site &&
           open[count].start_ns == next->zones[count].start_ns)
        count++;
    return count;
}

/* Adds what must have happened between the latest walk and the next, which begins at `begin_ns`. */
static void fill_bridge(const replay *r, GArray *zones, const uh_walk *next, size_t survivors,
                        int64_t begin_ns)
{
    size_t resumed = count_resumed(next);
    for (size_t depth = survivors > 0 ? survivors - 1 : 0; depth < resumed; depth++) {
        const uh_zone *zone = &next->zones[depth];
        int64_t from_ns = uh_max(zone->start_ns, r->now_ns);
        int64_t to_ns = depth + 1 < resumed ? zone[1].start_ns : begin_ns;
        int64_t self_ns = begin_ns > r->opening.from_ns ? next->carried[depth].self_ns : 0;
        uh_zone begun = {from_ns, begin_ns, self_ns, zone->site, zone->depth, UH_ZONE_ELSEWHERE};
        if (depth < survivors)
            self_ns -= g_array_index(r->open, uh_zone, depth).self_ns;
        else
            g_array_append_val(zones, begun);

        int64_t lost_ns = to_ns - from_ns - uh_max(self_ns, 0);
        uh_zone lost = {from_ns, from_ns + lost_ns, lost_ns, uh_lost_site(r->selection.trace),
                        .depth = (depth + 1) & 0xffffff};
        if (lost_ns > 0 && depth + 1 < UH_MAX_DEPTH)
            g_array_append_val(zones, lost);
    }
}

/* Gives a walk that leads from the open zones to those that `next` resumes, if one is needed. */
static void bridge(replay *r, unsigned worker, const uh_walk *next, int64_t begin_ns)
{
    size_t resumed = count_resumed(next);
    size_t survivors = count_survivors(r, next, resumed);
    if (survivors == MAX(resumed, r->open->len) && (survivors == 0 || begin_ns == r->now_ns))
        return;

    g_autoptr(GArray) zones = g_array_copy(r->open);
    for (guint depth = 0; depth < zones->len; depth++) {
        uh_zone *zone = &g_array_index(zones, uh_zone, depth);
        zone->end_ns = depth < survivors ? begin_ns : r->now_ns;
        zone->flags = depth < survivors ? UH_ZONE_RESUMED | UH_ZONE_ELSEWHERE
                                        : UH_ZONE_RESUMED | UH_ZONE_UNFINISHED;
    }
    fill_bridge(r, zones, next, survivors, begin_ns);

    uh_walk walk = {.zones = (uh_zone *)zones->data, .zone_count = zones->len};
    if (r->open->len == 0 && resumed >= r->opening.zones->len && begin_ns == r->opening.from_ns) {
        walk.notes = (uh_note *)r->opening.notes->data;
        walk.note_count = r->opening.notes->len;
    }
    if (give_in_turn(r, worker, &walk))
        give_after_turn(r, worker, r->track, &walk);
}

static void end_track(replay *r, unsigned worker)
{
    bridge(r, worker, &(uh_walk){}, r->now_ns);
    g_array_set_size(r->open, 0);
    r->now_ns = 0;
}

static void remember_open(replay *r, const uh_walk *walk)
{
    g_array_set_size(r->open, 0);
    for (const uh_zone *zone = walk->zones; zone < walk->zones + walk->zone_count; zone++) {
        if (zone->flags & UH_ZONE_ELSEWHERE)
            g_array_append_vals(r->open, zone, 1);
    }
}

static bool take_turn(replay *r, unsigned worker, const uh_block *block, uh_walk *walk)
{
    uh_trace *trace = r->selection.trace;
    int64_t from_ns = r->selection.window.from_ns;
    if (block->track != r->track) {
        end_track(r, worker);
        r->track = block->track;
        uh_opening_find(&r->opening, trace, uh_track_at(trace, r->track), from_ns);
    }
    if (block->begin_ns <= from_ns)
        uh_opening_trim(&r->opening, walk);
    bridge(r, worker, walk, uh_max(block->begin_ns, from_ns));
    remember_open(r, walk);
    r->now_ns = block->end_ns;
    return give_in_turn(r, worker, walk);
}

static bool walk_clipped(const uh_selection *selection, uh_scanner *scanner, const uh_block *block)
{
    uh_window window = selection->window;
    if (!uh_scanner_walk(scanner, selection->trace, block))
        return false;
    const GArray *before =
        g_hash_table_lookup(selection->self_before, GUINT_TO_POINTER(block->track));
    if (window.from_ns > 0 || block->end_ns >= window.to_ns)
        uh_walk_clip(&scanner->walk, block, window,
                     before ? (const int64_t *)before->data : nullptr, before ? before->len : 0);
    return true;
}

static void replay_block(void *context, uh_scanner *scanner, size_t index)
{
    replay *r = context;
    const uh_block *block = g_ptr_array_index(r->selection.blocks, index);
    bool sound = !has_stopped(r) && walk_clipped(&r->selection, scanner, block);
    uh_turnstile_await(&r->turnstile, index);
    bool given = sound && take_turn(r, scanner->worker, block, &scanner->walk);
    uh_turnstile_pass(&r->turnstile);
    if (given)
        give_after_turn(r, scanner->worker, block->track, &scanner->walk);
}

void uh_replay(uh_trace *trace, uh_window window, const bool *tracks, const uh_listener *listener)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(uh_zone));
    replay r = {
        .selection = uh_select(trace, window, tracks),
        .listener = listener,
        .turnstile = UH_TURNSTILE,
        .open = open,
    };
    size_t count = r.selection.blocks->len;
    unsigned workers = r.selection.zones >= count * ZONES_WORTH_A_TURN ? uh_worker_count() : 1;
    uh_parallel(trace, count, workers, replay_block, &r);
    end_track(&r, 0);
    uh_opening_free(&r.opening);
    uh_selection_free(&r.selection);
}
