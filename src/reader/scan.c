#include "reader/scan.h"

#include "reader/bisect.h"

#include <stdatomic.h>

enum {
    SMALL_TRACE = 64 << 10 /* bytes; it is read in little more time than threads take to start */
};

bool uh_scanner_walk(uh_scanner *scanner, uh_trace *trace, const uh_block *block)
{
    if (uh_trace_cancelled(trace))
        return false;
    const uh_track *track = uh_track_at(trace, block->track);
    bool last = block == &track->blocks[track->block_count - 1];
    uh_columns columns;
    if (uh_load_columns(&scanner->loader, trace->fd, block, &columns) &&
        uh_walk_block(&scanner->walk, block, &columns, trace->sites->len - 1, last))
        return true;
    uh_trace_note_damage(trace, block);
    return false;
}

void uh_scanner_free(uh_scanner *scanner)
{
    uh_loader_free(&scanner->loader);
    uh_walk_free(&scanner->walk);
}

const uh_block *uh_block_reaching(const uh_track *track, int64_t time_ns)
{
    return track->blocks + UH_COUNT_BELOW(track->blocks, track->block_count, end_ns, time_ns);
}

unsigned uh_worker_count(void)
{
    /* Asking reads a file of the kernel's, and the answer must not change during a query. */
    static gsize count;
    if (g_once_init_enter(&count))
        g_once_init_leave(&count, MIN(g_get_num_processors(), UH_MAX_WORKERS));
    return (unsigned)count;
}

typedef struct run {
    uh_trace *trace;
    size_t count;
    uh_work *work;
    void *context;
    /* Relaxed throughout: these only hand out numbers, and joining the threads orders the rest. */
    atomic_size_t next_index;
    atomic_uint next_worker;
} run;

static gpointer work_until_done(gpointer data)
{
    run *r = data;
    uh_scanner scanner = {.worker =
                              atomic_fetch_add_explicit(&r->next_worker, 1, memory_order_relaxed)};
    for (;;) {
        size_t index = atomic_fetch_add_explicit(&r->next_index, 1, memory_order_relaxed);
        if (index >= r->count)
            break;
        r->work(r->context, &scanner, index);
        const uh_watcher *watcher = &r->trace->watcher;
        if (watcher->progress)
            watcher->progress(watcher->context, (double)index / (double)r->count);
    }
    uh_scanner_free(&scanner);
    return nullptr;
}

void uh_parallel(uh_trace *trace, size_t count, unsigned workers, uh_work *work, void *context)
{
    run r = {.trace = trace, .count = count, .work = work, .context = context};
    GThread *threads[UH_MAX_WORKERS];
    size_t started = 0;
    while (trace->size > SMALL_TRACE && started + 1 < MIN(workers, count) &&
           (threads[started] = g_thread_try_new("scan", work_until_done, &r, nullptr)))
        started++;
    work_until_done(&r);
    while (started > 0)
        g_thread_join(threads[--started]);
}

/* For each zone that is open at `time_ns`, outermost first, its exclusive time until then. */
static GArray *self_before(uh_scanner *scanner, uh_trace *trace, const uh_block *block,
                           int64_t time_ns)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (block->begin_ns >= time_ns || !uh_scanner_walk(scanner, trace, block))
        return times;
    uh_walk_clip(&scanner->walk, block, (uh_window){0, time_ns}, nullptr, 0);
    for (size_t i = 0; i < scanner->walk.zone_count; i++) {
        const uh_zone *zone = &scanner->walk.zones[i];
        if (zone->flags & UH_ZONE_CLIPPED)
            g_array_append_val(times, zone->self_ns);
    }
    return times;
}

uh_selection uh_select(uh_trace *trace, uh_window window, const bool *tracks)
{
    uh_selection selection = {
        .trace = trace,
        .window = window,
        .blocks = g_ptr_array_new(),
        .self_before =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref),
    };
    uh_scanner scanner = {};
    for (guint id = 0; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        const uh_block *first = uh_block_reaching(track, window.from_ns);
        const uh_block *end = track->blocks + track->block_count;
        const uh_block *block = first;
        for (; tracks[id] && block < end && block->begin_ns < window.to_ns; block++) {
            g_ptr_array_add(selection.blocks, (gpointer)block);
            selection.zones += block->zones;
        }
        if (block - first > 1 && window.from_ns > 0)
            g_hash_table_insert(selection.self_before, GUINT_TO_POINTER(id),
                                self_before(&scanner, trace, first, window.from_ns));
    }
    uh_scanner_free(&scanner);
    return selection;
}

void uh_selection_free(uh_selection *selection)
{
    g_ptr_array_unref(selection->blocks);
    g_hash_table_unref(selection->self_before);
}

typedef struct scan {
    const uh_selection *selection;
    double share;
    uh_visit *visit;
    void *context;
} scan;

static bool crosses_edge(const uh_walk *walk, const uh_block *block, uh_window window)
{
    int64_t earliest_ns = block->begin_ns;
    if (walk->zone_count > 0)
        earliest_ns = uh_min(earliest_ns, walk->zones[0].start_ns);
    return earliest_ns < window.from_ns || block->end_ns >= window.to_ns;
}

static void scan_block(void *context, uh_scanner *scanner, size_t index)
{
    const scan *s = context;
    const uh_selection *selection = s->selection;
    const uh_block *block = g_ptr_array_index(selection->blocks, index);

    /* Multiples of the golden ratio spread evenly, and fall in step with no period of the trace. */
    double position = (double)(uint32_t)(index * 0x9e3779b9U) * 0x1p-32;
    if (position >= s->share || !uh_scanner_walk(scanner, selection->trace, block))
        return;

    if (crosses_edge(&scanner->walk, block, selection->window)) {
        const GArray *before =
            g_hash_table_lookup(selection->self_before, GUINT_TO_POINTER(block->track));
        uh_walk_clip(&scanner->walk, block, selection->window,
                     before ? (const int64_t *)before->data : nullptr, before ? before->len : 0);
    }
    s->visit(s->context, scanner->worker, index, &scanner->walk);
}

void uh_scan(const uh_selection *selection, double share, unsigned workers, uh_visit *visit,
             void *context)
{
    scan s = {selection, share, visit, context};
    uh_parallel(selection->trace, selection->blocks->len, workers, scan_block, &s);
}

static void verify_block(void *context, uh_scanner *scanner, size_t index)
{
    uh_trace *trace = context;
    GArray *lists[] = {trace->contents.blocks, trace->contents.summaries, trace->contents.memory};
    GArray **list = lists;
    while (index >= (*list)->len)
        index -= (*list++)->len;
    const uh_block *block = &g_array_index(*list, uh_block, index);
    if (!uh_trace_cancelled(trace) && !uh_load_stored(&scanner->loader, trace->fd, block))
        uh_trace_note_damage(trace, block);
}

void uh_verify(uh_trace *trace)
{
    size_t count = (size_t)trace->contents.blocks->len + trace->contents.summaries->len +
                   trace->contents.memory->len;
    uh_parallel(trace, count, uh_worker_count(), verify_block, trace);
    if (!trace->contents.indexed || uh_trace_cancelled(trace))
        return;

    /* The blocks between those have not been looked at yet. */
    GArray *holes = trace->contents.holes;
    g_autoptr(GHashTable) known = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < holes->len; i++)
        g_hash_table_add(known, GSIZE_TO_POINTER(g_array_index(holes, uh_hole, i).offset));
    uh_contents all = uh_contents_read(trace->fd, trace->size, false);
    for (guint i = 0; i < all.holes->len; i++) {
        uh_hole hole = g_array_index(all.holes, uh_hole, i);
        if (!g_hash_table_contains(known, GSIZE_TO_POINTER(hole.offset)))
            g_array_append_val(holes, hole);
    }
    uh_contents_free(&all);
}
