/* An end may close any open zone, not only the innermost. So that none has to be searched for, the
 * open zones are linked both into one list and into a stack for each name.
 *
 * A zone takes its place in the batch as it begins, which leaves the sorter little to do. */
#include "import/chrome/pairing.h"

#include "import/error.h"

/* The index of the entry that closes the list into a ring and lies under every stack. */
enum {
    NONE = 0
};

#define NO_PLACE UINT32_MAX

typedef struct open_zone {
    int64_t start_ns;
    uint64_t order;
    uint8_t *notes; /* owned */
    uint32_t notes_size;
    uint32_t place; /* in the batch, or NO_PLACE if that has been spilled since */
    uint32_t site;
    uint32_t name;
    uint32_t outer; /* in an unused entry, the next unused one */
    uint32_t inner;
    uint32_t outer_namesake;
} open_zone;

typedef struct pairing {
    const uh_catalog *catalog;
    int64_t last_ns;
    uh_batch zones;
    uint32_t track;

    open_zone *open;
    uint32_t highest_used;
    uint32_t unused;
    uint32_t *innermost; /* by name */
    int64_t *stray_ends; /* by name */
} pairing;

static bool begin_zone(pairing *p, const uh_item *edge, uh_span notes, GError **error)
{
    uint32_t index = p->unused;
    if (index != NONE)
        p->unused = p->open[index].outer;
    else if (p->highest_used < UH_MAX_DEPTH)
        index = ++p->highest_used;
    else
        return uh_refuse_depth(error);

    uint32_t name = uh_catalog_site_name(p->catalog, edge->site);
    uint32_t outer = p->open[NONE].outer;
    p->open[index] = (open_zone){
        .start_ns = edge->start_ns,
        .order = edge->order,
        .notes = notes.size ? g_memdup2(notes.data, notes.size) : nullptr,
        .notes_size = (uint32_t)notes.size,
        .place = (uint32_t)uh_batch_reserve(&p->zones),
        .site = edge->site,
        .name = name,
        .outer = outer,
        .inner = NONE,
        .outer_namesake = p->innermost[name],
    };
    p->open[outer].inner = index;
    p->open[NONE].outer = index;
    p->innermost[name] = index;
    return true;
}

/* The open zones give up their places, the last first. */
static bool spill(pairing *p, GError **error)
{
    for (open_zone *zone = &p->open[p->open[NONE].outer]; zone->place != NO_PLACE;
         zone = &p->open[zone->outer]) {
        uh_batch_remove(&p->zones, zone->place);
        zone->place = NO_PLACE;
    }
    return uh_batch_spill(&p->zones, error);
}

/* Ends a zone that is the innermost of its name. The notes of its end follow its own. */
static bool end_zone(pairing *p, uint32_t index, uh_item_kind kind, int64_t end_ns, uh_span notes,
                     GError **error)
{
    open_zone *zone = &p->open[index];
    if (zone->notes && notes.size) {
        zone->notes = g_realloc(zone->notes, zone->notes_size + notes.size);
        memcpy(zone->notes + zone->notes_size, notes.data, notes.size);
    }
    if (zone->notes)
        notes = (uh_span){zone->notes, zone->notes_size + notes.size};
    uh_item item = {zone->start_ns, end_ns, zone->order, p->track, zone->site, .kind = kind};
    uh_batch_fill(&p->zones, zone->place == NO_PLACE ? uh_batch_reserve(&p->zones) : zone->place,
                  item, notes);
    g_clear_pointer(&zone->notes, g_free);

    p->innermost[zone->name] = zone->outer_namesake;
    p->open[zone->outer].inner = zone->inner;
    p->open[zone->inner].outer = zone->outer;
    zone->outer = p->unused;
    p->unused = index;
    return !uh_batch_full(&p->zones) || spill(p, error);
}

static bool end_track(pairing *p, GError **error)
{
    while (p->open[NONE].outer != NONE) {
        if (!end_zone(p, p->open[NONE].outer, UH_ITEM_UNFINISHED, p->last_ns, (uh_span){}, error))
            return false;
    }
    return true;
}

static bool take_edge(void *context, const uh_item *edge, uh_span notes, GError **error)
{
    pairing *p = context;
    if (edge->track != p->track && !end_track(p, error))
        return false;
    p->track = edge->track;
    if (edge->kind == UH_ITEM_BEGIN)
        return begin_zone(p, edge, notes, error);

    uint32_t name =
        edge->kind == UH_ITEM_END ? uh_catalog_site_name(p->catalog, edge->site) : edge->site;
    uint32_t index = name == UH_EMPTY_TEXT ? p->open[NONE].outer : p->innermost[name];
    if (index != NONE)
        return end_zone(p, index, UH_ITEM_ZONE, edge->start_ns, notes, error);
    p->stray_ends[name]++;
    return true;
}

bool uh_pair_edges(const uh_chrome_sink *sink, int64_t last_ns, const uh_stage *stage,
                   GError **error)
{
    uint32_t names = uh_catalog_text_count(sink->catalog);
    pairing p = {
        .catalog = sink->catalog,
        .last_ns = last_ns,
        .zones = {.sorter = sink->zones},
        .open = g_new(open_zone, UH_MAX_DEPTH + 1),
        .innermost = g_new0(uint32_t, names + 1),
        .stray_ends = g_new0(int64_t, names + 1),
    };
    p.open[NONE] = (open_zone){.place = NO_PLACE};

    bool paired = uh_sorter_drain(sink->edges, take_edge, &p, stage, error) &&
                  end_track(&p, error) && uh_batch_spill(&p.zones, error) &&
                  uh_catalog_tally(sink->catalog, UH_TALLY_STRAY_END, p.stray_ends, names, error);

    for (uint32_t index = p.open[NONE].outer; index != NONE; index = p.open[index].outer)
        g_free(p.open[index].notes);
    uh_batch_free(&p.zones);
    g_free(p.open);
    g_free(p.innermost);
    g_free(p.stray_ends);
    return paired;
}
