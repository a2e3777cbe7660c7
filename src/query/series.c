#include "query/series.h"

#include "query/rank.h"
#include "reader/scan.h"

const uh_field uh_series_fields[] = {
    UH_FIELD(uh_series_name, name, "name", "other series", TEXT),
    UH_FIELD(uh_series_name, track, "track", "track", TEXT),
    UH_FIELD(uh_series_name, track_id, "track_id", "id", TEXT),
    UH_FIELD(uh_series_name, frames, "frames", "frames", COUNT),
    {0},
};

const uh_parameter *const uh_series_parameters[] = {
    &uh_parameter_frame, &uh_parameter_frame_depth, &uh_parameter_budget,
    &uh_parameter_from,  &uh_parameter_to,          &uh_parameter_thread,
    &uh_parameter_gpu,   &uh_parameter_top,         NULL,
};

/* A frame, or the part of one, that a block shows. */
typedef struct sighting {
    uh_zone zone;
    int64_t budget_ns;
} sighting;

typedef struct finder {
    const uh_question *question;
    bool *is_frame;     /* by site */
    GArray **sightings; /* by block of the selection; NULL where there are none */
} finder;

typedef struct found_series {
    uint32_t owner;
    const char *name;
    GArray *frames;
    GArray *unended; /* guint, indices of the frames that may yet end, outermost first */
} found_series;

static int64_t budget_of(const uh_walk *walk, size_t zone, size_t *next_note)
{
    for (; *next_note < walk->note_count; ++*next_note) {
        const uh_note *note = &walk->notes[*next_note];
        if (note->zone != UH_NO_ZONE && note->zone > zone)
            break;
        uh_cursor cursor = uh_cursor_over(note->record);
        uh_record record;
        if (note->zone == zone && uh_take_record(&cursor, &record) && record.kind == UH_NOTE_BUDGET)
            return record.budget.ns;
    }
    return 0;
}

static void sight_frames(void *context, unsigned worker G_GNUC_UNUSED, size_t index,
                         const uh_walk *walk)
{
    const finder *f = context;
    const uh_request *request = f->question->request;
    bool outermost_only = request->frame && request->frame_depth < 0;
    const uh_zone *enclosing = NULL;
    size_t next_note = 0;
    for (size_t i = 0; i < walk->zone_count; i++) {
        const uh_zone *zone = &walk->zones[i];
        if (enclosing && zone->depth > enclosing->depth)
            continue;
        enclosing = NULL;
        if (!f->is_frame[zone->site] ||
            (request->frame_depth >= 0 && zone->depth != request->frame_depth))
            continue;
        if (outermost_only)
            enclosing = zone;
        if (!f->sightings[index])
            f->sightings[index] = g_array_new(FALSE, FALSE, sizeof(sighting));
        /* A budget is noted right after its frame begins, so at worst first in the next block. */
        bool has_older_child = i + 1 < walk->zone_count && (zone[1].flags & UH_ZONE_RESUMED);
        sighting seen = {*zone, has_older_child ? 0 : budget_of(walk, i, &next_note)};
        g_array_append_val(f->sightings[index], seen);
    }
}

static guint hash_series(gconstpointer key)
{
    const found_series *series = key;
    return g_direct_hash(series->name) ^ series->owner * 0x9e3779b9U;
}

static gboolean same_series(gconstpointer left, gconstpointer right)
{
    const found_series *a = left;
    const found_series *b = right;
    return a->owner == b->owner && a->name == b->name;
}

static void free_series(gpointer data)
{
    found_series *series = data;
    if (series->frames)
        g_array_unref(series->frames);
    g_array_unref(series->unended);
    g_free(series);
}

static found_series *series_of(GHashTable *index, GPtrArray *all, uint32_t owner, const char *name)
{
    found_series key = {.owner = owner, .name = name};
    found_series *series = g_hash_table_lookup(index, &key);
    if (!series) {
        series = g_memdup2(&key, sizeof key);
        series->frames = g_array_new(FALSE, FALSE, sizeof(uh_frame));
        series->unended = g_array_new(FALSE, FALSE, sizeof(guint));
        g_hash_table_add(index, series);
        g_ptr_array_add(all, series);
    }
    return series;
}

/* The frame whose beginning an earlier block has shown, if that block could be read. */
static uh_frame *find_begun(found_series *series, uint32_t track, const uh_zone *zone)
{
    for (guint i = series->unended->len; i > 0; i--) {
        guint index = g_array_index(series->unended, guint, i - 1);
        uh_frame *frame = &g_array_index(series->frames, uh_frame, index);
        if (frame->track != track || frame->start_ns < zone->start_ns)
            break;
        if (frame->start_ns == zone->start_ns && frame->depth == zone->depth) {
            if (!(zone->flags & UH_ZONE_ELSEWHERE))
                g_array_remove_index(series->unended, i - 1);
            return frame;
        }
    }
    return NULL;
}

static void add_sighting(found_series *series, uint32_t track, const sighting *seen)
{
    const uh_zone *zone = &seen->zone;
    uh_frame *frame = zone->flags & UH_ZONE_RESUMED ? find_begun(series, track, zone) : NULL;
    if (!frame) {
        guint index = series->frames->len;
        uh_frame begun = {.start_ns = zone->start_ns, .track = track, .depth = zone->depth};
        g_array_append_val(series->frames, begun);
        frame = &g_array_index(series->frames, uh_frame, index);
        if (zone->flags & UH_ZONE_ELSEWHERE)
            g_array_append_val(series->unended, index);
    }
    frame->duration_ns = zone->end_ns - zone->start_ns;
    frame->budget_ns = uh_max(frame->budget_ns, seen->budget_ns);
    frame->open = zone->flags & (UH_ZONE_ELSEWHERE | UH_ZONE_UNFINISHED);
}

/* Marked frames are counted in the blocks' headers, so that tracks without them need no reading. */
static uh_selection select_tracks(const uh_question *question, bool marked)
{
    const uh_trace *trace = question->trace;
    g_autofree bool *tracks = g_new0(bool, trace->tracks->len);
    for (guint i = 0; i < trace->contents.blocks->len; i++) {
        const uh_block *block = &g_array_index(trace->contents.blocks, uh_block, i);
        tracks[block->track] |= question->tracks[block->track] && (!marked || block->frames > 0);
    }
    return uh_select(question->trace, UH_ALL_TIME, tracks);
}

static GPtrArray *find_all(const uh_question *question)
{
    const uh_request *request = question->request;
    const uh_trace *trace = question->trace;
    bool marked = !request->frame && request->frame_depth < 0;
    g_autofree bool *is_frame = g_new0(bool, trace->sites->len);
    for (guint id = 0; id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        bool named = !request->frame || strcmp(site->name, request->frame) == 0;
        is_frame[id] =
            marked ? site->kind == UH_SITE_FRAME : named && site->kind != UH_SITE_PROFILER;
    }

    uh_selection selection = select_tracks(question, marked);
    g_autofree GArray **sightings = g_new0(GArray *, selection.blocks->len);
    uh_scan(&selection, 1, uh_worker_count(), sight_frames,
            &(finder){question, is_frame, sightings});

    GPtrArray *all = g_ptr_array_new_with_free_func(free_series);
    g_autoptr(GHashTable) index = g_hash_table_new(hash_series, same_series);
    for (guint i = 0; i < selection.blocks->len; i++) {
        g_autoptr(GArray) seen = sightings[i];
        uint32_t track = ((const uh_block *)g_ptr_array_index(selection.blocks, i))->track;
        for (guint j = 0; seen && j < seen->len; j++) {
            const sighting *one = &g_array_index(seen, sighting, j);
            const char *name = uh_site_at(trace, one->zone.site)->name;
            add_sighting(series_of(index, all, uh_track_at(trace, track)->owner, name), track, one);
        }
    }
    uh_selection_free(&selection);
    return all;
}

static void explain_absence(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    const char *where = request->threads ? "those threads" : "this trace";
    if (request->frame && !uh_zone_named(question->trace, request->frame, error))
        return;
    if (request->frame || request->frame_depth >= 0)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "no such zone is%s in %s",
                    request->frame_depth >= 0 ? " at that depth" : "", where);
    else
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "no frames are marked in %s; choose a zone with --frame NAME (`unhitch stats` "
                    "lists the names), or mark frames with UH_FRAME",
                    where);
}

static int by_most_frames(gconstpointer left, gconstpointer right)
{
    const found_series *a = *(found_series *const *)left;
    const found_series *b = *(found_series *const *)right;
    return uh_order(b->frames->len, a->frames->len);
}

static uh_series_name name_of(const uh_trace *trace, const found_series *found)
{
    const uh_track *track = uh_track_at(trace, found->owner);
    return (uh_series_name){found->name, track->name, track->os_id, found->frames->len};
}

static void number_frames(uh_series *series, const uh_request *request)
{
    for (size_t i = 0; i < series->count; i++) {
        uh_frame *frame = &series->frames[i];
        frame->number = (int64_t)i;
        if (request->budget_ns >= 0)
            frame->budget_ns = request->budget_ns;
        if (frame->budget_ns <= 0)
            frame->budget_ns = UH_ABSENT;
        if (uh_overlaps(request->window, frame->start_ns, frame->start_ns + frame->duration_ns)) {
            series->first_shown = series->shown ? series->first_shown : i;
            series->shown = i + 1 - series->first_shown;
        }
    }
}

static void warn_of_numbering(const uh_question *question, const uh_series *series)
{
    const GArray *gaps = question->trace->gaps;
    const uh_frame *last = &series->frames[series->first_shown + series->shown - 1];
    for (guint i = 0; i < gaps->len; i++) {
        const uh_gap *gap = &g_array_index(gaps, uh_gap, i);
        if (gap->track == last->track && gap->begin_ns <= last->start_ns) {
            uh_report_warn(question->report,
                           "frames that are lost in a gap have no number, so those after it may "
                           "have lower numbers than in the program");
            return;
        }
    }
}

bool uh_find_series(const uh_question *question, uh_series *series, GError **error)
{
    g_autoptr(GPtrArray) all = find_all(question);
    if (all->len == 0) {
        explain_absence(question, error);
        return false;
    }
    g_ptr_array_sort(all, by_most_frames);
    GArray *others = g_array_new(FALSE, FALSE, sizeof(uh_series_name));
    for (guint i = 1; i < all->len; i++) {
        uh_series_name other = name_of(question->trace, g_ptr_array_index(all, i));
        g_array_append_val(others, other);
    }

    found_series *chosen = g_ptr_array_index(all, 0);
    GArray *frames = chosen->frames;
    /* The frames of one lane are in order already. */
    if (g_array_index(frames, uh_frame, 0).track !=
        g_array_index(frames, uh_frame, frames->len - 1).track)
        uh_sort_ascending(frames, offsetof(uh_frame, start_ns));
    *series = (uh_series){.name = name_of(question->trace, chosen),
                          .frames = (uh_frame *)frames->data,
                          .count = frames->len,
                          .others = uh_report_rows(question->report, others)};
    uh_report_rows(question->report, g_steal_pointer(&chosen->frames));
    number_frames(series, question->request);
    if (series->shown > 0)
        warn_of_numbering(question, series);
    return true;
}

uh_frame uh_frame_at(uh_frame_reader *reader, size_t number)
{
    return reader->series->frames[number];
}

void uh_frame_reader_free(uh_frame_reader *reader)
{
    reader->series = NULL;
}
