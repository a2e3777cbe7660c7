/* Only one track is being packed at any time, so that memory does not grow with their number. Zones
 * that belong on a further lane are therefore set aside in a second sorter, under that lane's
 * track, and go through the same steps afterwards; by then they all nest. */
#include "import/layout.h"

#include "import/error.h"
#include "import/lanes.h"
#include "writer/nester.h"

enum {
    NS_PER_US = 1000
};

typedef struct layout {
    uh_extent extent;
    uh_catalog *catalog;
    const uint8_t *site_kinds;
    uh_writer *writer;
    uh_batch set_aside;

    /* The track being written. */
    uint32_t track;
    uh_nester nester;
    uh_lanes *lanes;     /* NULL until one is needed */
    GArray *lane_tracks; /* uint32_t */
} layout;

static bool open_track(layout *l, uint32_t track, GError **error)
{
    g_clear_pointer(&l->lanes, uh_lanes_free);
    g_array_set_size(l->lane_tracks, 0);
    l->track = track;
    return uh_nester_open(&l->nester, l->writer, track, l->extent.first_ns,
                          l->extent.finer_than_us ? 1 : NS_PER_US) ||
           uh_writer_sound(l->writer, error);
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

    uh_nester *nester = &l->nester;
    if (item->kind == UH_ITEM_MOMENT) {
        while (nester->ends[nester->depth].ns < item->start_ns)
            uh_nester_end(nester);
    } else {
        while (nester->ends[nester->depth].ns <= item->start_ns)
            uh_nester_end(nester);
        if (item->end_ns > nester->ends[nester->depth].ns)
            return set_aside(l, *item, notes, error);
        if (nester->depth == UH_MAX_DEPTH)
            return uh_refuse_depth(error);
        if (!uh_nester_begin(nester, item->start_ns, item->site, l->site_kinds[item->site],
                             (uh_zone_end){item->end_ns, item->kind == UH_ITEM_UNFINISHED}))
            return uh_writer_sound(l->writer, error);
    }
    uh_cursor cursor = uh_cursor_over(notes);
    for (uh_record note; uh_cursor_more(&cursor) && uh_take_record(&cursor, &note);)
        uh_nester_note(nester, item->start_ns, &note);
    return true;
}

bool uh_lay_out(uh_sorter *items, uh_extent extent, uh_catalog *catalog, uh_writer *writer,
                const uh_stage *stage, GError **error)
{
    g_autoptr(uh_sorter) overlapping = uh_sorter_new();
    g_autoptr(GArray) lane_tracks = g_array_new(false, false, sizeof(uint32_t));
    layout l = {
        .extent = extent,
        .catalog = catalog,
        .site_kinds = uh_catalog_site_kinds(catalog),
        .writer = writer,
        .set_aside = {.sorter = overlapping},
        .lane_tracks = lane_tracks,
    };

    bool written = uh_sorter_drain(items, place_item, &l, stage, error) &&
                   uh_batch_spill(&l.set_aside, error) &&
                   uh_sorter_drain(overlapping, place_item, &l, &(uh_stage){}, error);
    uh_nester_close(&l.nester);
    g_clear_pointer(&l.lanes, uh_lanes_free);
    uh_batch_free(&l.set_aside);
    return written;
}
