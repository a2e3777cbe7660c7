/* `find` without --by: each zone that matches, and the distribution of their times. */
#include "query/rank.h"
#include "query/search/find.h"
#include "query/search/hit_rows.h"
#include "query/whereabouts.h"

typedef struct instance {
    const char *name;
    const char *track;
    const char *track_id;
    int64_t track_number;
    int64_t frame;
    int64_t start_ns;
    int64_t inclusive_ns;
    int64_t exclusive_ns;
    bool open;
    bool clipped;
    const char *state; /* those two, for text */
    uh_place place;
    uh_rows metadata;
    const char *metadata_text;
} instance;

const uh_field uh_instance_fields[] = {
    UH_FIELD(instance, name, "name", nullptr, TEXT),
    UH_FIELD(instance, start_ns, "start_ns", "start", TIME),
    UH_FIELD(instance, inclusive_ns, "incl_ns", "inclusive", DURATION),
    UH_FIELD(instance, exclusive_ns, "excl_ns", "exclusive", DURATION),
    UH_FIELD(instance, state, nullptr, "", TEXT),
    UH_FIELD(instance, frame, "frame", "frame", NUMBER),
    UH_FIELD(instance, track, "track", "track", TEXT),
    UH_FIELD(instance, track_id, "track_id", nullptr, TEXT),
    UH_FIELD(instance, track_number, "track_number", nullptr, NUMBER),
    UH_FIELD(instance, open, "open", nullptr, FLAG),
    UH_FIELD(instance, clipped, "clipped", nullptr, FLAG),
    UH_FIELD(instance, name, nullptr, "timer", TEXT),
    UH_PLACE_FIELDS(instance),
    UH_NESTED(instance, metadata, "metadata", nullptr, ALL_ROWS, uh_datum_fields),
    UH_FIELD(instance, metadata_text, nullptr, "metadata", TEXT),
    {0},
};

typedef struct listing {
    uh_search *search;
    bool by_time;
    uh_gauge *gauge; /* NULL once the surveys are over */
    uh_hit_rows *rows;
    instance row;
    GArray *frames; /* int64_t: those of the rows from `first_located` on */
    size_t first_located;
} listing;

static void collect(void *context, uh_sieve *sieve, const uh_walk *walk)
{
    const listing *l = context;
    const GArray *matches = uh_search_block(l->search, sieve->worker, sieve->block, walk);
    for (guint i = 0; i < matches->len; i++) {
        uint32_t index = g_array_index(matches, uint32_t, i);
        const uh_zone *zone = &walk->zones[index];
        int64_t time_ns = uh_search_time(l->search, zone);
        if (l->gauge)
            uh_gauge_add(l->gauge, sieve->worker, time_ns);
        uh_position position = {l->by_time ? zone->start_ns : -time_ns,
                                l->by_time ? -time_ns : zone->start_ns, sieve->block, index};
        if (uh_sieve_wants(sieve, &position))
            uh_sieve_add(sieve,
                         (uh_hit){position, *zone,
                                  uh_metadata_of(l->search->metadata, sieve->worker, index)});
    }
}

static void add_metadata(instance *row, uh_span records, uh_report *report)
{
    row->metadata = uh_metadata_rows(report, records);
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < row->metadata.count; i++) {
        const uh_datum *datum = uh_row_at(&row->metadata, i);
        g_string_append_printf(text, "%s%s=%s", i > 0 ? ", " : "", datum->key,
                               uh_value_text(report, datum->value));
    }
    row->metadata_text = uh_report_keep(report, g_string_free(text, FALSE), g_free);
}

typedef struct start {
    int64_t time_ns;
    size_t row;
} start;

/* Frames are slow to look up at random, so those of all hits at hand are found in order of time. */
static int64_t frame_of(listing *l, const uh_hit *hits, size_t index)
{
    if (l->by_time || l->rows->locator.reader.series->count == 0)
        return uh_frame_holding(&l->rows->locator, hits->zone.start_ns);
    if (index - l->first_located >= l->frames->len) {
        guint count = (guint)uh_pager_at_hand(l->rows->pager, index);
        g_autoptr(GArray) starts = g_array_sized_new(FALSE, FALSE, sizeof(start), count);
        for (size_t i = 0; i < count; i++)
            g_array_append_vals(starts, &(start){hits[i].zone.start_ns, i}, 1);
        uh_sort_ascending(starts, offsetof(start, time_ns));

        l->first_located = index;
        g_array_set_size(l->frames, count);
        for (const start *s = (start *)starts->data, *end = s + count; s < end; s++)
            g_array_index(l->frames, int64_t, s->row) =
                uh_frame_holding(&l->rows->locator, s->time_ns);
    }
    return g_array_index(l->frames, int64_t, index - l->first_located);
}

static const void *make_row(void *context, size_t index)
{
    listing *l = context;
    const uh_hit *hit = uh_begin_row(l->rows, index);
    const uh_zone *zone = &hit->zone;
    const uh_source_site *site = uh_site_at(l->search->trace, zone->site);
    const uh_track *track = uh_track_of_hit(l->rows, hit);
    l->row = (instance){
        .name = site->name,
        .track = track->name,
        .track_id = track->os_id,
        .track_number = track->owner,
        .frame = frame_of(l, hit, index),
        .start_ns = zone->start_ns,
        .inclusive_ns = zone->end_ns - zone->start_ns,
        .exclusive_ns = zone->self_ns,
        .open = zone->flags & UH_ZONE_UNFINISHED,
        .clipped = zone->flags & UH_ZONE_CLIPPED,
        .place = uh_place_of(l->rows->scratch, site),
    };
    if (l->row.open || l->row.clipped)
        l->row.state = l->row.open ? "open" : "clipped";
    if (hit->records.size > 0)
        add_metadata(&l->row, hit->records, l->rows->scratch);
    return &l->row;
}

bool uh_find_instances(const uh_question *question, uh_search *search, bool by_time,
                       uh_found *found, GError **error)
{
    const uh_series *series = uh_series_for(question, false, error);
    if (!series)
        return false;
    listing *l = uh_report_alloc(question->report, sizeof *l);
    *l = (listing){
        .search = search,
        .by_time = by_time,
        .gauge = uh_gauge_new(search->selection.zones, uh_worker_count()),
        .rows = uh_hit_rows_new(question, &search->selection, series, collect, l),
        .frames = uh_report_keep(question->report, g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                 (GDestroyNotify)g_array_unref),
    };
    size_t count = 0;
    for (uh_pass pass = {}; uh_gauge_next_pass(l->gauge, &pass);)
        count = uh_pager_survey(l->rows->pager, pass.share);
    found->durations = uh_gauge_finish(g_steal_pointer(&l->gauge), question->report);
    found->zones = (int64_t)count;
    found->instances = (uh_rows){.count = count, .make = make_row, .context = l};
    return true;
}
