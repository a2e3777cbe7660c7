#include "query/timeline/timeline_sketch.h"

#include "reader/scan.h"
#include "reader/summaries.h"

#include <stdatomic.h>

/* The work is cut into about this many jobs, or one for each track. */
enum {
    JOBS = 64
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
    job whole = {.first_run = d->runs->len, .last = last, .sketch = d->blank};
    uh_cover(track, first, last, will_do, d, d->runs);
    g_array_append_vals(d->runs, &(uh_run){last, last + 1, NULL}, 1);
    whole.end_run = d->runs->len;
    g_array_append_val(d->jobs, whole);
}

static void split_jobs(drawing *d)
{
    g_autoptr(GArray) by_track = d->jobs;
    d->jobs = g_array_new(FALSE, FALSE, sizeof(job));
    guint share = d->runs->len / JOBS + 1;
    for (guint i = 0; i < by_track->len; i++) {
        job part = g_array_index(by_track, job, i);
        for (guint end = part.end_run; part.first_run < end; part.first_run += share) {
            part.end_run = MIN(part.first_run + share, end);
            g_array_append_val(d->jobs, part);
        }
    }
}

static void draw_at_edge(uh_sketch *sketch, const uh_zone *zone, uh_window window)
{
    uint32_t flags = zone->flags & UH_ZONE_UNFINISHED;
    bool continues = zone->flags & UH_ZONE_ELSEWHERE;
    if (zone->end_ns > window.to_ns || (continues && zone->end_ns == window.to_ns))
        flags = UH_ZONE_CLIPPED;
    else if (continues)
        flags = UH_ZONE_UNFINISHED; /* the block that follows is lost */
    if (zone->start_ns < window.from_ns)
        flags |= UH_ZONE_CLIPPED;

    uh_sketch_span span = uh_lone_span(uh_max(zone->start_ns, window.from_ns),
                                       uh_min(zone->end_ns, window.to_ns), zone->site, flags);
    if (uh_overlaps(window, zone->start_ns, zone->end_ns))
        uh_sketch_add(sketch, zone->depth, &span);
}

static void draw_walk(uh_sketch *sketch, const uh_walk *walk, uh_window window, bool is_last)
{
    for (const uh_zone *zone = walk->zones; zone < walk->zones + walk->zone_count; zone++) {
        if (UH_LIKELY(!zone->flags && zone->start_ns >= window.from_ns &&
                      zone->end_ns < window.to_ns))
            uh_sketch_add_zone(sketch, zone->depth, zone->start_ns, zone->end_ns, zone->site);
        else if (is_last || !(zone->flags & UH_ZONE_ELSEWHERE))
            draw_at_edge(sketch, zone, window);
    }
}

/* Only a row's first span can start before the window, and then it is a long zone by itself. */
static void clip_start(uh_sketch *sketch, int64_t from_ns)
{
    for (size_t index = 0; index < sketch->row_count; index++) {
        uh_sketch_span *span = sketch->rows[index].spans;
        if (span && span->start_ns < from_ns)
            *span = uh_lone_span(from_ns, span->end_ns, span->site, span->flags | UH_ZONE_CLIPPED);
    }
}

static bool draw_summary(const drawing *d, uh_sketch *sketch, const uh_block *summary,
                         uh_scanner *scanner)
{
    uh_sketch stored = {sketch->first_depth, sketch->most_rows, .scale = summary->scale};
    uh_columns columns;
    bool sound =
        uh_load_columns(&scanner->loader, d->trace->fd, summary, &columns) &&
        uh_take_sketch(&stored, summary, columns.of[UH_COLUMN_SUMMARY], d->trace->sites->len - 1);
    if (sound) {
        clip_start(&stored, d->window.from_ns);
        uh_sketch_append(sketch, &stored);
    } else {
        uh_trace_note_damage(d->trace, summary);
    }
    uh_sketch_clear(&stored);
    return sound;
}

static void do_job(void *context, uh_scanner *scanner, size_t index)
{
    drawing *d = context;
    job *j = &g_array_index(d->jobs, job, index);
    uh_sketch sketch = j->sketch;
    for (guint i = j->first_run; i < j->end_run; i++) {
        if (atomic_load_explicit(&d->spans, memory_order_relaxed) > d->most_spans)
            break;
        size_t before = sketch.span_count;
        const uh_run *run = &g_array_index(d->runs, uh_run, i);
        bool drawn = run->summary && draw_summary(d, &sketch, run->summary, scanner);
        for (const uh_block *block = run->first; !drawn && block < run->end; block++) {
            if (uh_scanner_walk(scanner, d->trace, block))
                draw_walk(&sketch, &scanner->walk, d->window, block == j->last);
        }
        atomic_fetch_add_explicit(&d->spans, sketch.span_count - before, memory_order_relaxed);
    }
    j->sketch = sketch;
}

bool uh_sketch_tracks(uh_trace *trace, uh_window window, const bool *tracks, size_t most_spans,
                      uh_sketch *sketches)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uh_run));
    drawing d = {trace,      window, *sketches, runs, g_array_new(FALSE, FALSE, sizeof(job)),
                 most_spans, 0};
    for (guint id = 0; id < trace->tracks->len; id++) {
        if (tracks[id])
            add_runs(&d, uh_track_at(trace, id));
    }
    split_jobs(&d);
    uh_parallel(trace, d.jobs->len, uh_worker_count(), do_job, &d);

    bool fits = d.spans <= most_spans;
    for (guint i = 0; i < d.jobs->len; i++) {
        job *j = &g_array_index(d.jobs, job, i);
        if (fits)
            uh_sketch_append(&sketches[j->last->track], &j->sketch);
        uh_sketch_clear(&j->sketch);
    }
    g_array_unref(d.jobs);
    return fits;
}
