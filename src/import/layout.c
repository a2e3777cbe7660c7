/* Only one track is being packed at any time, so that memory does not grow with their number. Zones
 * that belong on a further lane are therefore set aside in a second sorter, under that lane's
 * track, and go through the same steps afterwards; by then they all nest. */
#include "import/layout.h"

#include "import/error.h"
#include "import/lanes.h"
#include "writer/packer.h"

enum {
    EDGE_BATCH = 1024,
    NS_PER_US = 1000,
};

typedef struct open_zone {
    int64_t end_ns;
    bool unfinished;
} open_zone;

typedef struct layout {
    uh_extent extent;
    uh_catalog *catalog;
    uh_writer *writer;
    uh_batch set_aside;

    /* The track being written, if `packer` is not NULL. */
    uint32_t track;
    uh_packer *packer;
    uh_lanes *lanes;     /* NULL until one is needed */
    GArray *lane_tracks; /* uint32_t */
    open_zone *stack;    /* entry 0 never ends, so that there always is an innermost entry */
    size_t depth;
    uh_edge edges[EDGE_BATCH];
    size_t edge_count;
} layout;

static int64_t packer_time(const layout *l, int64_t ns)
{
    uint64_t elapsed = (uint64_t)(ns - l->extent.first_ns);
    return (int64_t)(l->extent.finer_than_us ? elapsed : elapsed / NS_PER_US);
}

static void flush_edges(layout *l)
{
    uh_packer_add_edges(l->packer, l->edges, l->edge_count);
    l->edge_count = 0;
}

static inline void add_edge(layout *l, int64_t ns, uint32_t op)
{
    l->edges[l->edge_count++] = (uh_edge){packer_time(l, ns), op};
    if (l->edge_count == EDGE_BATCH)
        flush_edges(l);
}

static void add_notes(layout *l, int64_t ns, uh_span notes)
{
    flush_edges(l);
    uh_cursor cursor = uh_cursor_over(notes);
    for (uh_record note; uh_take_record(&cursor, &note);)
        uh_packer_note(l->packer, packer_time(l, ns), &note);
}

static inline void end_zone(layout *l)
{
    open_zone zone = l->stack[l->depth--];
    if (zone.unfinished) {
        flush_edges(l);
        uh_packer_end(l->packer, packer_time(l, zone.end_ns), true);
    } else {
        add_edge(l, zone.end_ns, UH_OP_END);
    }
}

static void close_track(layout *l)
{
    if (!l->packer)
        return;

    /* Unfinished zones simply stay open, but for those inside one that has to be ended. */
    size_t left_open = 0;
    while (left_open < l->depth && l->stack[left_open + 1].unfinished)
        left_open++;
    while (l->depth > left_open)
        end_zone(l);
    flush_edges(l);
    uh_packer_close(g_steal_pointer(&l->packer), packer_time(l, l->extent.last_ns));

    g_clear_pointer(&l->lanes, uh_lanes_free);
    g_array_set_size(l->lane_tracks, 0);
    l->track = 0;
    l->depth = 0;
}

static bool open_track(layout *l, uint32_t track, GError **error)
{
    close_track(l);
    l->track = track;
    l->packer = uh_packer_new(l->writer, track, l->extent.finer_than_us ? 1 : NS_PER_US);
    return uh_writer_sound(l->writer, error);
}

static bool set_aside(layout *l, uh_item zone, uh_span notes, GError **error)
{
    if (!l->lanes)
        l->lanes = uh_lanes_new();
    uint32_t lane = uh_lanes_place(l->lanes, zone.start_ns, zone.end_ns);
    if (lane == UH_MAX_DEPTH)
        return uh_refuse_depth(error);
    if (lane == l->lane_tracks->len) {
        uint32_t track = uh_catalog_add_lane(l->catalog, l->track, error);
        if (!track)
            return false;
        g_array_append_val(l->lane_tracks, track);
    }
    zone.track = g_array_index(l->lane_tracks, uint32_t, lane);
    uh_batch_add(&l->set_aside, zone, notes);
    return uh_batch_spill_if_full(&l->set_aside, error);
}

static bool place_item(void *context, const uh_item *item, uh_span notes, GError **error)
{
    layout *l = context;
    if (item->track != l->track && !open_track(l, item->track, error))
        return false;

    if (item->kind == UH_ITEM_MOMENT) {
        while (l->stack[l->depth].end_ns < item->start_ns)
            end_zone(l);
    } else {
        while (l->stack[l->depth].end_ns <= item->start_ns)
            end_zone(l);
        if (item->end_ns > l->stack[l->depth].end_ns)
            return set_aside(l, *item, notes, error);
        if (l->depth == UH_MAX_DEPTH)
            return uh_refuse_depth(error);
        l->stack[++l->depth] = (open_zone){item->end_ns, item->kind == UH_ITEM_UNFINISHED};
        add_edge(l, item->start_ns, uh_op_begin(item->site));
    }
    if (notes.size)
        add_notes(l, item->start_ns, notes);
    return true;
}

bool uh_lay_out(uh_sorter *items, uh_extent extent, uh_catalog *catalog, uh_writer *writer,
                const uh_stage *stage, GError **error)
{
    g_autoptr(uh_sorter) overlapping = uh_sorter_new();
    g_autoptr(GArray) lane_tracks = g_array_new(false, false, sizeof(uint32_t));
    g_autofree open_zone *stack = g_new(open_zone, UH_MAX_DEPTH + 1);
    stack[0] = (open_zone){INT64_MAX, false};
    layout l = {
        .extent = extent,
        .catalog = catalog,
        .writer = writer,
        .set_aside = {.sorter = overlapping},
        .lane_tracks = lane_tracks,
        .stack = stack,
    };

    bool written = uh_sorter_drain(items, place_item, &l, stage, error) &&
                   uh_batch_spill(&l.set_aside, error) &&
                   uh_sorter_drain(overlapping, place_item, &l, &(uh_stage){0}, error);
    close_track(&l);
    uh_batch_free(&l.set_aside);
    return written;
}
