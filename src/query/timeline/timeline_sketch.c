#include "query/timeline/timeline_sketch.h"

#include "reader/scan.h"
#include "reader/summaries.h"

#include <stdatomic.h>

enum {
    JOBS_PER_WORKER = 4, /* or one for each track; each adds memory, and a seam to join */

    /* What a search may add to the work, in zones, and what reading a sketch is worth. */
    SEARCH_WEIGHT = 4 << 20,
    SKETCH_WEIGHT = 4 << 10,
};

/* Runs that follow each other on a track, which one thread draws. */
typedef struct job {
    guint first_run;
    guint end_run;
    const uh_block *last; /* of all the track's blocks in the window */
    uh_sketch sketch;
} job;

typedef struct drawing {
    uh_trace *trace;
    uh_window window;
    uh_sketch blank;
    const bool *matches;
    uh_site_set matching; /* the same */
    GArray *runs;
    GArray *jobs;
    size_t most_spans;
    atomic_size_t spans; /* relaxed: it is only a tally, and joining the threads orders its end */
} drawing;

/* A file's sketch will do if it is fine and deep enough, and the window cuts no joined span. */
static bool will_do(const void *context, const uh_block *summary)
{
    const drawing *d = context;
    if (summary->kind != UH_BLOCK_SKETCH || summary->scale > d->blank.scale ||
        d->blank.first_depth + d->blank.most_rows > UH_SKETCHED_DEPTHS)
        return false;
    int64_t earliest_ns = uh_max(summary->begin_ns - ((int64_t)1 << summary->scale), 0);
    return earliest_ns >= d->window.from_ns && summary->end_ns < d->window.to_ns;
}

/* The last block is always read, since no sketch has the zones that are open at its end. */
static void add_runs(drawing *d, const uh_track *track)
{
    const uh_block *first = uh_block_reaching(track, d->window.from_ns);
    const uh_block *last = uh_block_reaching(track, d->window.to_ns);
    if (last == track->blocks + track->block_count || last->begin_ns >= d->window.to_ns) {
        if (last == first)
            return;
        last--;
    }
    uh_cover(track, first, last, will_do, d, d->runs);
    g_array_append_vals(d->runs, &(uh_run){last, last + 1, nullptr}, 1);
}

static void add_all_runs(drawing *d, const bool *tracks)
{
    for (guint id = 0; id < d->trace->tracks->len; id++) {
        if (tracks[id])
            add_runs(d, uh_track_at(d->trace, id));
    }
}

uint64_t uh_zones_to_read(uh_trace *trace, const uh_timeline_scope *scope, const uh_sketch *blank)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uh_run));
    add_all_runs(&(drawing){trace, scope->window, *blank, .runs = runs}, scope->tracks);
    uint64_t zones = 0;
    for (guint i = 0; i < runs->len; i++) {
        const uh_run *run = &g_array_index(runs, uh_run, i);
        zones += run->summary ? 0 : run->first->zones;
    }
    return zones;
}

static void make_jobs(drawing *d)
{
    const uh_run *runs = (const uh_run *)d->runs->data;
    guint share = d->runs->len / (JOBS_PER_WORKER * uh_worker_count()) + 1;
    for (guint first = 0, end = 0; first < d->runs->len; first = end) {
        while (end < d->runs->len && runs[end].first->track == runs[first].first->track)
            end++;
        for (; first < end; first += share) {
            job part = {first, MIN(first + share, end), runs[end - 1].first, d->blank};
            g_array_append_val(d->jobs, part);
        }
    }
}

static void draw_with_flags(uh_sketch *sketch, const uh_zone *zone, uh_window window, bool matches)
{
    uint32_t flags = zone->flags & UH_ZONE_UNFINISHED;
    bool continues = zone->flags & UH_ZONE_ELSEWHERE;
    if (zone->end_ns > window.to_ns || (continues && zone->end_ns == window.to_ns))
        flags = UH_ZONE_CLIPPED;
    else if (continues)
        flags = UH_ZONE_UNFINISHED; /* the block that follows is lost */
    if (zone->start_ns < window.from_ns)
        flags |= UH_ZONE_CLIPPED;
    if (matches)
        flags |= UH_SPAN_MATCHES;

    uh_sketch_span span = uh_lone_span(uh_max(zone->start_ns, window.from_ns),
                                       uh_min(zone->end_ns, window.to_ns), zone->site, flags);
    if (uh_overlaps(window, zone->start_ns, zone->end_ns))
        uh_sketch_add(sketch, zone->depth, &span);
}

static void draw_walk(const drawing *d, uh_sketch *sketch, const uh_walk *walk, bool is_last)
{
    const uh_window window = d->window;
    const bool *matching = d->matches;
    for (const uh_zone *zone = walk->zones; zone < walk->zones + walk->zone_count; zone++) {
        bool matches = matching && matching[zone->site];
        if (UH_LIKELY(!zone->flags && !matches && zone->start_ns >= window.from_ns &&
                      zone->end_ns < window.to_ns))
            uh_sketch_add_zone(sketch, zone->depth, zone->start_ns, zone->end_ns, zone->site);
        else if (is_last || !(zone->flags & UH_ZONE_ELSEWHERE))
            draw_with_flags(sketch, zone, window, matches);
    }
}

/* Only a row's first span can start before the window, and then it is a long zone by itself. */
static void clip_start(uh_sketch *sketch, int64_t from_ns)
{
    for (size_t index = 0; index < sketch->row_count; index++) {
        uh_sketch_span *span = sketch->rows[index].spans;
        if (sketch->rows[index].count > 0 && span->start_ns < from_ns)
            *span = uh_lone_span(from_ns, span->end_ns, span->site, span->flags | UH_ZONE_CLIPPED);
    }
}

/* Flags the spans of a file's sketch. Returns whether that leaves any in doubt. */
static bool flag_matches(const drawing *d, uh_sketch *stored)
{
    bool in_doubt = false;
    for (size_t index = 0; index < stored->row_count; index++) {
        const uh_sketch_row *row = &stored->rows[index];
        if (!uh_site_sets_meet(&row->sites, &d->matching))
            continue;
        for (size_t i = 0; i < row->count; i++) {
            uh_sketch_span *span = &row->spans[i];
            if (d->matches[span->site]) {
                span->flags |= UH_SPAN_MATCHES;
            } else if (span->count > 1) {
                span->flags |= UH_SPAN_MAY_MATCH;
                in_doubt = true;
            }
        }
    }
    return in_doubt;
}

/* `stored` is zeroed at first, and keeps its memory from one to the next. The caller clears it. */
static bool load_sketch(const drawing *d, const uh_block *summary, uh_scanner *scanner,
                        uh_sketch *stored)
{
    for (uh_sketch_row *row = stored->rows; row && row < stored->rows + stored->row_count; row++)
        *row = (uh_sketch_row){.spans = row->spans, .capacity = row->capacity};
    *stored = (uh_sketch){d->blank.first_depth, d->blank.most_rows, summary->scale,
                          .rows = stored->rows, .row_count = stored->row_count};
    uh_columns columns;
    if (uh_load_columns(&scanner->loader, d->trace->fd, summary, &columns) &&
        uh_take_sketch(stored, summary, columns.of[UH_COLUMN_SUMMARY], d->trace->sites->len - 1))
        return true;
    uh_trace_note_damage(d->trace, summary);
    return false;
}

static bool draw_summary(const drawing *d, uh_sketch *sketch, const uh_block *summary,
                         uh_scanner *scanner, uh_sketch *stored)
{
    if (!load_sketch(d, summary, scanner, stored))
        return false;
    flag_matches(d, stored);
    clip_start(stored, d->window.from_ns);
    uh_sketch_append(sketch, stored);
    return true;
}

static void do_job(void *context, uh_scanner *scanner, size_t index)
{
    drawing *d = context;
    job *j = &g_array_index(d->jobs, job, index);
    uh_sketch sketch = j->sketch;
    uh_sketch stored = {};
    for (guint i = j->first_run; i < j->end_run; i++) {
        if (atomic_load_explicit(&d->spans, memory_order_relaxed) > d->most_spans)
            break;
        size_t before = sketch.span_count;
        const uh_run *run = &g_array_index(d->runs, uh_run, i);
        bool drawn = run->summary && draw_summary(d, &sketch, run->summary, scanner, &stored);
        for (const uh_block *block = run->first; !drawn && block < run->end; block++) {
            if (uh_scanner_walk(scanner, d->trace, block))
                draw_walk(d, &sketch, &scanner->walk, block == j->last);
        }
        atomic_fetch_add_explicit(&d->spans, sketch.span_count - before, memory_order_relaxed);
    }
    uh_sketch_clear(&stored);
    j->sketch = sketch;
}

/* ---- Looking closer, for a search ---- */

static bool leaves_doubt(const drawing *d, const uh_block *summary, uh_scanner *scanner)
{
    uh_sketch stored = {};
    bool in_doubt = load_sketch(d, summary, scanner, &stored) && flag_matches(d, &stored);
    uh_sketch_clear(&stored);
    return in_doubt;
}

typedef struct closer {
    const drawing *drawing;
    const uh_block *than;
} closer;

static bool is_closer(const void *context, const uh_block *summary)
{
    const closer *c = context;
    return summary->covered < c->than->covered && will_do(c->drawing, summary);
}

/* Replaces each sketch that leaves doubt by what it was made of. All go or none, so that the answer
 * is as sure in one place as in another. Returns whether they went. */
static bool look_closer(drawing *d, uh_scanner *scanner, int64_t *weight_left)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uh_run));
    const int64_t weight_before = *weight_left;
    for (guint i = 0; i < d->runs->len && *weight_left >= 0; i++) {
        const uh_run *run = &g_array_index(d->runs, uh_run, i);
        if (!run->summary || !leaves_doubt(d, run->summary, scanner)) {
            g_array_append_vals(runs, run, 1);
            continue;
        }
        guint first = runs->len;
        uh_cover(uh_track_at(d->trace, run->first->track), run->first, run->end, is_closer,
                 &(closer){d, run->summary}, runs);
        for (; first < runs->len; first++) {
            const uh_run *part = &g_array_index(runs, uh_run, first);
            *weight_left -= part->summary ? SKETCH_WEIGHT : part->first->zones + UH_BLOCK_WEIGHT;
        }
    }
    if (*weight_left < 0 || *weight_left == weight_before)
        return false;
    g_array_append_vals(g_array_set_size(d->runs, 0), runs->data, runs->len);
    return true;
}

static void prepare_search(drawing *d)
{
    for (guint site = 0; site < d->trace->sites->len; site++) {
        if (d->matches[site])
            uh_site_set_add(&d->matching, site);
    }
    uh_scanner scanner = {};
    int64_t weight_left = SEARCH_WEIGHT;
    while (look_closer(d, &scanner, &weight_left))
        continue;
    uh_scanner_free(&scanner);
}

bool uh_sketch_tracks(uh_trace *trace, const uh_timeline_scope *scope, uh_sketch *sketches)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uh_run));
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(job));
    drawing d = {trace,
                 scope->window,
                 *sketches,
                 scope->matches,
                 .runs = runs,
                 .jobs = jobs,
                 .most_spans = scope->most_spans};
    add_all_runs(&d, scope->tracks);
    if (d.matches)
        prepare_search(&d);
    make_jobs(&d);
    uh_parallel(trace, d.jobs->len, uh_worker_count(), do_job, &d);

    bool fits = d.spans <= d.most_spans;
    for (guint i = 0; i < d.jobs->len; i++) {
        job *j = &g_array_index(d.jobs, job, i);
        uh_sketch *whole = &sketches[j->last->track];
        if (fits && (i == 0 || j[-1].last != j->last)) {
            *whole = j->sketch;
            continue;
        }
        if (fits)
            uh_sketch_append(whole, &j->sketch);
        uh_sketch_clear(&j->sketch);
    }
    return fits;
}
