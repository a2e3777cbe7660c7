#include "reader/rewrite.h"

#include "reader/heap_rewrite.h"
#include "reader/replay.h"
#include "writer/nester.h"

typedef struct rewriting {
    uh_trace *trace;
    uh_window window;
    uh_writer *writer;
    uint32_t *track_ids; /* by the old id; 0 for a track that is left out */
    uint32_t site_count;
    uint32_t nameless_site; /* the ids of site 0 and the lost site, once they are needed */
    uint32_t lost_site;
    int64_t wait_ns; /* for the profiler, in what has been written */
    uh_loader loader;

    uint32_t track;   /* that is being written */
    uh_nester nester; /* its zones end only once something follows them */
} rewriting;

static void define(const rewriting *r, uh_record record)
{
    uh_writer_define(r->writer, &record);
}

static inline void end_down_to(rewriting *r, size_t depth)
{
    while (r->nester.depth > depth)
        uh_nester_end(&r->nester);
}

/* Gives a site that has no definition one. Returns its id. */
static uint32_t stand_in(rewriting *r, uint32_t *id, const uh_source_site *site)
{
    if (*id == 0) {
        *id = ++r->site_count;
        define(r,
               (uh_record){UH_RECORD_SITE, .site = {*id, site->kind, .name = uh_text(site->name)}});
    }
    return *id;
}

static inline bool add_zone(rewriting *r, const uh_zone *zone)
{
    uint32_t id = zone->site;
    bool is_lost = id == uh_lost_site(r->trace);
    const uh_source_site *site = uh_replayed_site(r->trace, id);
    if (site->kind == UH_SITE_PROFILER && !is_lost && !(zone->flags & UH_ZONE_ELSEWHERE))
        r->wait_ns += uh_min(zone->end_ns - zone->start_ns, UH_MAX_TIME - 1 - r->wait_ns);

    uh_zone_end end = {zone->end_ns, zone->flags & UH_ZONE_UNFINISHED};
    if (zone->flags & UH_ZONE_RESUMED) {
        r->nester.ends[zone->depth + 1] = end;
        return true;
    }
    if (id == 0 || is_lost)
        id = stand_in(r, is_lost ? &r->lost_site : &r->nameless_site, site);
    end_down_to(r, zone->depth);
    return uh_nester_begin(&r->nester, zone->start_ns, id, site->kind, end);
}

static void add_note(rewriting *r, const uh_walk *walk, const uh_note *note)
{
    uh_record record = uh_note_record(note);
    if (record.kind == 0)
        return;
    end_down_to(r, note->zone == UH_NO_ZONE ? 0 : walk->zones[note->zone].depth + 1U);
    uh_nester_note(&r->nester, note->time_ns, &record);
}

static bool comes_before(const uh_walk *walk, size_t zone, const uh_note *note)
{
    return (note->zone != UH_NO_ZONE && zone <= note->zone) ||
           walk->zones[zone].start_ns < note->time_ns ||
           (walk->zones[zone].flags & UH_ZONE_RESUMED);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* The track's own unit, or as large a part of it as can express the window's edges. */
static uint64_t unit_of(rewriting *r, const uh_track *track)
{
    const uh_block *block = uh_block_reaching(track, r->window.from_ns);
    const uh_block *last = &track->blocks[track->block_count - 1];
    uh_columns columns;
    if (!uh_load_columns(&r->loader, r->trace->fd, block, &columns))
        return 1;
    uh_cursor open = uh_cursor_over(columns.of[UH_COLUMN_OPEN]);
    uint64_t unit_ns = uh_take_varint(&open);
    if (unit_ns == 0 || unit_ns > G_USEC_PER_SEC * 1000)
        return 1;
    unit_ns = common_divisor(unit_ns, (uint64_t)block->begin_ns);
    unit_ns = common_divisor(unit_ns, (uint64_t)r->window.from_ns);
    return common_divisor(unit_ns, (uint64_t)uh_min(r->window.to_ns, last->end_ns));
}

static bool write_walk(void *context, unsigned worker [[maybe_unused]], uint32_t track,
                       const uh_walk *walk)
{
    rewriting *r = context;
    if (track != r->track &&
        !uh_nester_open(&r->nester, r->writer, r->track_ids[track], r->window.from_ns,
                        (uint32_t)unit_of(r, uh_track_at(r->trace, track))))
        return false;
    r->track = track;

    size_t note = 0;
    for (size_t zone = 0; zone < walk->zone_count; zone++) {
        while (note < walk->note_count && !comes_before(walk, zone, &walk->notes[note]))
            add_note(r, walk, &walk->notes[note++]);
        if (!add_zone(r, &walk->zones[zone]))
            return false;
    }
    while (note < walk->note_count)
        add_note(r, walk, &walk->notes[note++]);
    return !uh_writer_error(r->writer);
}

static uint32_t new_track_id(const rewriting *r, int64_t id)
{
    return id >= 0 && id < r->trace->tracks->len ? r->track_ids[id] : 0;
}

/* Fits a definition to the new trace. Returns false if it is left out, or is written later. */
static bool adapt(const rewriting *r, uh_record *record)
{
    switch (record->kind) {
    case UH_RECORD_TRACE:
        record->trace.wall_ns = uh_wall_time(r->trace, r->window.from_ns);
        record->trace.monotonic_ns = uh_monotonic_time(r->trace, r->window.from_ns);
        return true;
    case UH_RECORD_TRACK:
        record->track.id = new_track_id(r, record->track.id);
        record->track.lane_of = new_track_id(r, record->track.lane_of);
        return record->track.id != 0;
    case UH_RECORD_TALLY:
        return record->tally.kind != UH_TALLY_WAIT;
    case UH_RECORD_PROCESS:
    case UH_RECORD_SITE:
    case UH_RECORD_LABEL:
    case UH_RECORD_HEAP:
        return true;
    default:
        return false;
    }
}

static void copy_definitions(rewriting *r)
{
    const GByteArray *definitions = r->trace->contents.definitions;
    uh_cursor cursor = uh_cursor_over((uh_span){definitions->data, definitions->len});
    for (uh_record record; uh_take_record(&cursor, &record);) {
        if (adapt(r, &record))
            define(r, record);
    }
}

static void copy_settings(const rewriting *r)
{
    for (guint i = 0; i < r->trace->settings->len; i++) {
        const uh_trace_setting *s = uh_setting_at(r->trace, i);
        if (uh_setting_holds_in(s, r->window))
            define(r, (uh_record){UH_RECORD_SETTING,
                                  .setting = {s->kind, s->value, uh_text(s->name), s->process,
                                              uh_max(s->since_ns - r->window.from_ns, 0)}});
    }
}

/* Writes what is known only once the blocks have been read. */
static int finish(const rewriting *r, const bool *tracks)
{
    const uh_trace *trace = r->trace;
    uh_window window = r->window;
    for (guint i = 0; i < trace->gaps->len; i++) {
        uh_gap gap = g_array_index(trace->gaps, uh_gap, i);
        if (uh_clip_gap(&gap, window, tracks))
            define(r, (uh_record){UH_RECORD_GAP, .gap = {r->track_ids[gap.track], gap.reason,
                                                         gap.begin_ns - window.from_ns,
                                                         gap.end_ns - window.from_ns, gap.events}});
    }
    if (r->wait_ns > 0)
        define(r, (uh_record){UH_RECORD_TALLY, .tally = {UH_TALLY_WAIT, 0, r->wait_ns}});
    return uh_writer_finish(r->writer,
                            (struct uh_finish_record){
                                .complete = uh_trace_complete(trace),
                                .end_ns = uh_min(window.to_ns, trace->duration_ns) - window.from_ns,
                                .signal = window.to_ns >= trace->duration_ns ? trace->signal : 0,
                            });
}

/* A thread's allocations are on its process's track of memory. The caller frees the result. */
static bool *with_memory(const uh_trace *trace, const bool *asked)
{
    g_autofree bool *processes = g_new0(bool, trace->processes->len);
    for (uint32_t id = 1; id < trace->tracks->len; id++)
        processes[uh_track_at(trace, id)->process] |= asked[id];
    bool *tracks = g_memdup2(asked, trace->tracks->len * sizeof *asked);
    for (uint32_t id = 1; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        tracks[id] |= track->kind == UH_TRACK_MEMORY && processes[track->process];
    }
    return tracks;
}

int uh_rewrite(uh_trace *trace, uh_window window, const bool *asked, uh_writer *writer)
{
    g_autofree bool *tracks = with_memory(trace, asked);
    g_autofree uint32_t *track_ids = g_new0(uint32_t, trace->tracks->len);
    for (uint32_t id = 1, count = 0; id < trace->tracks->len; id++)
        track_ids[id] = tracks[id] ? ++count : 0;

    rewriting r = {
        .trace = trace,
        .window = window,
        .writer = writer,
        .track_ids = track_ids,
        .site_count = trace->sites->len - 1,
    };
    copy_definitions(&r);
    copy_settings(&r);
    uh_replay(trace, window, tracks, &(uh_listener){.in_turn = write_walk, .context = &r});
    uh_nester_close(&r.nester);
    uh_loader_free(&r.loader);
    uh_rewrite_memory(trace, window, track_ids, asked, writer);
    return finish(&r, tracks);
}
