/* Only one track is being packed at any time, so that memory does not grow with their number. Zones
 * that belong on a further lane are therefore set aside in a second sorter, under that lane's
 * track, and go through the same steps afterwards; by then they all nest. */
#include "import/layout.h"

#include "import/error.h"
#include "import/lanes.h"
#include "writer/nester.h"

enum {
    NS_PER_US = 1000,
    MOST_PRELUDES = 1 << 16, /* that wait for one zone */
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
    uh_lanes *lanes;      /* NULL until one is needed */
    GArray *lane_tracks;  /* uint32_t */
    int64_t aside_end_ns; /* of the latest zone, if that was set aside; otherwise INT64_MIN */
    uint32_t aside_lane;
    GArray *preludes; /* uh_item, with the size of its notes */
    GByteArray *prelude_notes;
} layout;

/* Sets an item aside for one of the track's further lanes, counted from 0. */
static bool send_to_lane(layout *l, uint32_t lane, uh_item item, uh_span notes, GError **error)
{
    if (lane == UH_MAX_DEPTH)
        return uh_refuse_depth(error);
    if (lane == l->lane_tracks->len) {
        uint32_t track = uh_catalog_add_lane(l->catalog, l->track, error);
        if (!track)
            return false;
        g_array_append_val(l->lane_tracks, track);
    }
    item.track = g_array_index(l->lane_tracks, uint32_t, lane);
    uh_batch_add(&l->set_aside, item, notes);
    return uh_batch_spill_if_full(&l->set_aside, error);
}

static bool set_aside(layout *l, const uh_item *zone, uh_span notes, GError **error)
{
    if (!l->lanes)
        l->lanes = uh_lanes_new();
    l->aside_lane = uh_lanes_place(l->lanes, zone->start_ns, zone->end_ns);
    l->aside_end_ns = zone->end_ns;
    return send_to_lane(l, l->aside_lane, *zone, notes, error);
}

/* Preludes that no zone has followed keep their own times, which only a further lane still can. */
static bool give_up_preludes(layout *l, GError **error)
{
    const uint8_t *notes = l->prelude_notes->data;
    for (guint i = 0; i < l->preludes->len; i++) {
        uh_item moment = g_array_index(l->preludes, uh_item, i);
        moment.kind = UH_ITEM_MOMENT;
        moment.end_ns = moment.start_ns;
        if (!send_to_lane(l, 0, moment, (uh_span){notes, moment.notes}, error))
            return false;
        notes += moment.notes;
    }
    g_array_set_size(l->preludes, 0);
    g_byte_array_set_size(l->prelude_notes, 0);
    return true;
}

static bool keep_prelude(layout *l, uh_item prelude, uh_span notes, GError **error)
{
    if (l->preludes->len == MOST_PRELUDES && !give_up_preludes(l, error))
        return false;
    prelude.notes = (uint32_t)notes.size;
    g_array_append_val(l->preludes, prelude);
    g_byte_array_append(l->prelude_notes, notes.data, (guint)notes.size);
    return true;
}

static bool open_track(layout *l, uint32_t track, GError **error)
{
    if (!give_up_preludes(l, error))
        return false;
    g_clear_pointer(&l->lanes, uh_lanes_free);
    g_array_set_size(l->lane_tracks, 0);
    l->aside_end_ns = INT64_MIN;
    l->track = track;
    return uh_nester_open(&l->nester, l->writer, track, l->extent.first_ns,
                          l->extent.finer_than_us ? 1 : NS_PER_US) ||
           uh_writer_sound(l->writer, error);
}

static inline void write_notes(layout *l, int64_t time_ns, uh_span notes)
{
    uh_cursor cursor = uh_cursor_over(notes);
    for (uh_record note; uh_cursor_more(&cursor) && uh_take_record(&cursor, &note);)
        uh_nester_note(&l->nester, time_ns, &note);
}

static inline bool place_zone(layout *l, const uh_item *zone, uh_span notes, GError **error)
{
    uh_nester *nester = &l->nester;
    while (nester->ends[nester->depth].ns <= zone->start_ns)
        uh_nester_end(nester);
    if (zone->end_ns > nester->ends[nester->depth].ns)
        return set_aside(l, zone, notes, error);
    if (nester->depth == UH_MAX_DEPTH)
        return uh_refuse_depth(error);
    if (!uh_nester_begin(nester, zone->start_ns, zone->site, l->site_kinds[zone->site],
                         (uh_zone_end){zone->end_ns, zone->kind == UH_ITEM_UNFINISHED}))
        return uh_writer_sound(l->writer, error);
    l->aside_end_ns = INT64_MIN;
    write_notes(l, zone->start_ns, notes);
    return true;
}

static bool place_after_preludes(layout *l, const uh_item *zone, uh_span notes, GError **error)
{
    GByteArray *all = g_byte_array_append(l->prelude_notes, notes.data, (guint)notes.size);
    bool placed = place_zone(l, zone, (uh_span){all->data, all->len}, error);
    g_array_set_size(l->preludes, 0);
    g_byte_array_set_size(all, 0);
    return placed;
}

static bool place_item(void *context, const uh_item *item, uh_span notes, GError **error)
{
    layout *l = context;
    if (item->track != l->track && !open_track(l, item->track, error))
        return false;
    if (item->kind == UH_ITEM_ZONE || item->kind == UH_ITEM_UNFINISHED)
        return l->preludes->len == 0 ? place_zone(l, item, notes, error)
                                     : place_after_preludes(l, item, notes, error);
    if (item->kind == UH_ITEM_PRELUDE)
        return keep_prelude(l, *item, notes, error);
    if (item->kind == UH_ITEM_FLOW && item->start_ns <= l->aside_end_ns)
        return send_to_lane(l, l->aside_lane, *item, notes, error);

    while (l->nester.ends[l->nester.depth].ns < item->start_ns)
        uh_nester_end(&l->nester);
    write_notes(l, item->start_ns, notes);
    return true;
}

bool uh_lay_out(uh_sorter *items, uh_extent extent, uh_catalog *catalog, uh_writer *writer,
                const uh_stage *stage, GError **error)
{
    g_autoptr(uh_sorter) overlapping = uh_sorter_new();
    g_autoptr(GArray) lane_tracks = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) preludes = g_array_new(false, false, sizeof(uh_item));
    g_autoptr(GByteArray) prelude_notes = g_byte_array_new();
    layout l = {
        .extent = extent,
        .catalog = catalog,
        .site_kinds = uh_catalog_site_kinds(catalog),
        .writer = writer,
        .set_aside = {.sorter = overlapping},
        .lane_tracks = lane_tracks,
        .preludes = preludes,
        .prelude_notes = prelude_notes,
    };

    bool written = uh_sorter_drain(items, place_item, &l, stage, error) &&
                   give_up_preludes(&l, error) && uh_batch_spill(&l.set_aside, error) &&
                   uh_sorter_drain(overlapping, place_item, &l, &(uh_stage){}, error);
    uh_nester_close(&l.nester);
    g_clear_pointer(&l.lanes, uh_lanes_free);
    uh_batch_free(&l.set_aside);
    return written;
}
