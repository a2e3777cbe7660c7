#include "query/frames/frame_finder.h"

#include "reader/summaries.h"

#include <inttypes.h>

enum {
    MOST_KEPT_BYTES = 48 << 20
};

static void free_finder(gpointer data)
{
    uh_frame_finder *finder = data;
    for (guint i = 0; i < finder->sources->len; i++)
        g_bytes_unref(uh_source_at(finder, i)->kept);
    g_array_unref(finder->sources);
    g_free(finder->wanted);
    g_free(finder);
}

/* Returns whether all of the sites are those of marked frames. */
static bool choose_sites(uh_frame_finder *finder, const uh_request *request)
{
    bool all_marked = true;
    for (guint id = 0; id < finder->trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(finder->trace, id);
        bool takes_zones = request->frame || request->frame_depth >= 0;
        finder->wanted[id] =
            (site->kind == UH_SITE_FRAME || (site->kind == UH_SITE_ZONE && takes_zones)) &&
            (!request->frame || strcmp(site->name, request->frame) == 0);
        all_marked &= !finder->wanted[id] || site->kind == UH_SITE_FRAME;
    }
    return all_marked;
}

static bool has_marked_frames(const uh_track *track)
{
    for (size_t i = 0; i < track->block_count; i++) {
        if (track->blocks[i].frames > 0)
            return true;
    }
    return false;
}

static bool lists_all(const void *all_marked, const uh_block *summary)
{
    return (summary->kind == UH_BLOCK_FRAMES || summary->kind == UH_BLOCK_BUNDLES) &&
           *(const bool *)all_marked;
}

static void add_sources(GArray *sources, const uh_track *track, bool all_marked)
{
    const uh_block *end = track->blocks + track->block_count;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uh_run));
    uh_cover(track, track->blocks, end, lists_all, &all_marked, runs);
    for (guint i = 0; i < runs->len; i++) {
        uh_run run = g_array_index(runs, uh_run, i);
        uh_frame_source source = {run, .takes_ended = true,
                                  .takes_open = run.end == end && !run.summary};
        if (run.summary) {
            source.run.summary = uh_summary_of(track, &run, UH_BLOCK_FRAMES);
            source.bundles = uh_summary_of(track, &run, UH_BLOCK_BUNDLES);
        }
        g_array_append_val(sources, source);
        if (run.end == end && run.summary) {
            source = (uh_frame_source){{end - 1, end, nullptr}, .takes_open = true};
            g_array_append_val(sources, source);
        }
    }
}

uh_frame_finder *uh_frame_finder_new(const uh_question *question)
{
    const uh_request *request = question->request;
    uh_frame_finder *finder = g_new0(uh_frame_finder, 1);
    finder->trace = question->trace;
    finder->wanted = g_new(bool, question->trace->sites->len);
    finder->name = request->frame;
    finder->depth = request->frame_depth;
    finder->outermost_only = request->frame && request->frame_depth < 0;
    finder->sources = g_array_new(FALSE, FALSE, sizeof(uh_frame_source));

    bool all_marked = choose_sites(finder, request);
    for (guint id = 0; id < question->trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(question->trace, id);
        if (question->tracks[id] && (!all_marked || has_marked_frames(track)))
            add_sources(finder->sources, track, all_marked);
    }
    return uh_report_keep(question->report, finder, free_finder);
}

static bool qualifies(const uh_frame_finder *finder, uint32_t site, uint32_t depth)
{
    return finder->wanted[site] && (finder->depth < 0 || depth == finder->depth);
}

/* The budget of each zone of a walk, which the caller frees. */
static int64_t *find_budgets(const uh_walk *walk)
{
    int64_t *budgets = g_new0(int64_t, walk->zone_count);
    for (size_t i = 0; i < walk->zone_count && (walk->zones[i].flags & UH_ZONE_RESUMED); i++)
        budgets[i] = walk->carried[i].budget_ns;
    for (size_t i = 0; i < walk->note_count; i++) {
        uh_record record = uh_note_record(&walk->notes[i]);
        if (record.kind == UH_NOTE_BUDGET && walk->notes[i].zone != UH_NO_ZONE)
            budgets[walk->notes[i].zone] = uh_max(record.budget.ns, 0);
    }
    return budgets;
}

static void read_walk(const uh_frame_finder *finder, const uh_frame_source *source,
                      const uh_walk *walk, GArray *frames)
{
    g_autofree int64_t *budgets = nullptr;
    uint32_t deepest = UINT32_MAX;
    for (size_t i = 0; i < walk->zone_count; i++) {
        const uh_zone *zone = &walk->zones[i];
        if (zone->depth > deepest)
            continue;
        deepest = UINT32_MAX;
        if (!qualifies(finder, zone->site, zone->depth))
            continue;
        if (finder->outermost_only)
            deepest = zone->depth;
        if (!(zone->flags & UH_ZONE_OPEN ? source->takes_open : source->takes_ended))
            continue;

        budgets = budgets ? budgets : find_budgets(walk);
        uh_listed_frame frame = {zone->start_ns, zone->end_ns,
                                 budgets[i],     zone->site,
                                 zone->depth,    .unfinished = zone->flags & UH_ZONE_UNFINISHED};
        g_array_append_val(frames, frame);
    }
}

/* A live view asks many times a second for the frames that are in no list yet. Those that end in a
 * block stay the same however the trace grows. */
static void read_block(const uh_frame_finder *finder, const uh_frame_source *source,
                       const uh_block *block, uh_scanner *scanner, GArray *frames)
{
    uh_trace *trace = finder->trace;
    g_autofree char *key = nullptr;
    if (trace->growing && !source->takes_open) {
        key = g_strdup_printf("frames %" PRIu64 " %" PRId64 "%s%s", block->offset, finder->depth,
                              finder->name ? " " : "", finder->name ? finder->name : "");
        g_autoptr(GString) known = g_string_new(nullptr);
        if (uh_cache_get(trace->memo, 0, key, known)) {
            g_array_append_vals(frames, known->str, (guint)(known->len / sizeof(uh_listed_frame)));
            return;
        }
    }
    if (!uh_scanner_walk(scanner, trace, block))
        return;
    size_t before = frames->len * sizeof(uh_listed_frame);
    read_walk(finder, source, &scanner->walk, frames);
    size_t size = frames->len * sizeof(uh_listed_frame) - before;
    if (key)
        uh_cache_put(trace->memo, 0, key,
                     (uh_span){size ? (uint8_t *)frames->data + before : nullptr, size});
}

typedef enum verdict {
    COUNTS,
    LEFT_OUT,
    UNKNOWN, /* only the events can tell */
} verdict;

static verdict judge(const uh_frame_finder *finder, const uh_listed_frame *frame)
{
    if (!qualifies(finder, frame->site, frame->depth))
        return LEFT_OUT;
    if (!finder->outermost_only || frame->enclosing == 0)
        return COUNTS;
    if (finder->wanted[frame->outermost])
        return LEFT_OUT;
    return frame->enclosing == 1 ? COUNTS : UNKNOWN;
}

/* Returns false if the list cannot tell which frames count, or is malformed. */
static bool read_list(const uh_frame_finder *finder, uh_frame_cursor *list, GArray *frames)
{
    while (uh_take_frame(list)) {
        verdict v = judge(finder, &list->frame);
        if (v == UNKNOWN)
            return false;
        if (v == COUNTS)
            g_array_append_val(frames, list->frame);
    }
    return !list->bytes.failed;
}

/* If the summary cannot be loaded, the cursor has failed. */
static uh_frame_cursor open_list(const uh_trace *trace, const uh_block *summary,
                                 uh_scanner *scanner)
{
    uh_columns columns;
    if (!uh_load_columns(&scanner->loader, trace->fd, summary, &columns))
        return (uh_frame_cursor){.bytes.failed = true};
    return uh_frame_cursor_over(columns.of[UH_COLUMN_SUMMARY], trace->sites->len - 1);
}

static bool read_summary(const uh_frame_finder *finder, const uh_block *summary,
                         uh_scanner *scanner, GArray *frames)
{
    uh_frame_cursor list = open_list(finder->trace, summary, scanner);
    if (read_list(finder, &list, frames))
        return true;
    if (list.bytes.failed)
        uh_trace_note_damage(finder->trace, summary);
    g_array_set_size(frames, 0);
    return false;
}

static void keep_named(const uh_trace *trace, GArray *frames, const char *name)
{
    guint kept = 0;
    for (guint i = 0; i < frames->len; i++) {
        uh_listed_frame frame = g_array_index(frames, uh_listed_frame, i);
        if (uh_site_at(trace, frame.site)->name == name)
            g_array_index(frames, uh_listed_frame, kept++) = frame;
    }
    g_array_set_size(frames, kept);
}

GArray *uh_read_frames(const uh_frame_finder *finder, size_t source, const char *name,
                       uh_scanner *scanner)
{
    const uh_frame_source *s = uh_source_at(finder, source);
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(uh_listed_frame));
    if (s->kept) {
        uh_span bytes = {g_bytes_get_data(s->kept, nullptr), g_bytes_get_size(s->kept)};
        uh_frame_cursor list = uh_frame_cursor_over(bytes, UH_MAX_ID);
        read_list(finder, &list, frames);
    } else if (!s->run.summary || !read_summary(finder, s->run.summary, scanner, frames)) {
        for (const uh_block *block = s->run.first; block < s->run.end; block++)
            read_block(finder, s, block, scanner, frames);
    }
    if (name)
        keep_named(finder->trace, frames, name);
    return frames;
}

GArray *uh_read_bundles(const uh_frame_finder *finder, size_t source, const char *name,
                        uh_scanner *scanner)
{
    const uh_block *summary = uh_source_at(finder, source)->bundles;
    if (!summary)
        return nullptr;
    g_autoptr(GArray) bundles = g_array_new(FALSE, FALSE, sizeof(uh_bundle));
    uh_frame_cursor list = open_list(finder->trace, summary, scanner);
    for (uh_bundle bundle; uh_take_bundle(&list, &bundle);) {
        verdict v = judge(finder, &bundle.longest);
        if (v == UNKNOWN)
            return nullptr;
        if (v == COUNTS && (!name || uh_site_at(finder->trace, bundle.longest.site)->name == name))
            g_array_append_val(bundles, bundle);
    }
    if (!list.bytes.failed)
        return g_steal_pointer(&bundles);
    uh_trace_note_damage(finder->trace, summary);
    return nullptr;
}

static void keep_frames(uh_frame_finder *finder, size_t source, const GArray *frames)
{
    /* Relaxed: it is only a tally, and may overshoot by a list for each thread. */
    if (atomic_load_explicit(&finder->kept_bytes, memory_order_relaxed) >= MOST_KEPT_BYTES)
        return;
    uh_frame_list list = {.unit_ns = 1};
    for (guint i = 0; i < frames->len; i++)
        uh_frame_list_add(&list, &g_array_index(frames, uh_listed_frame, i));
    atomic_fetch_add_explicit(&finder->kept_bytes, list.bytes.size, memory_order_relaxed);

    /* A copy has none of the room to grow that the list has. */
    if (!list.bytes.failed)
        uh_source_at(finder, source)->kept = g_bytes_new(list.bytes.data, list.bytes.size);
    uh_frame_list_clear(&list);
}

static GArray *bundle_up(const GArray *frames)
{
    GArray *bundles = g_array_new(FALSE, TRUE, sizeof(uh_bundle));
    uh_bundle *last = nullptr;
    for (guint i = 0; i < frames->len; i++) {
        const uh_listed_frame *frame = &g_array_index(frames, uh_listed_frame, i);
        if (!last || !uh_same_sort(frame, &last->longest) || frame->start_ns < last->last_end_ns) {
            g_array_set_size(bundles, bundles->len + 1);
            last = &g_array_index(bundles, uh_bundle, bundles->len - 1);
        }
        uh_bundle_add(last, frame);
    }
    return bundles;
}

GArray *uh_survey_source(uh_frame_finder *finder, size_t source, const char *name,
                         uh_scanner *scanner)
{
    /* Frames that are in no list are best read now, on all cores, if all will be asked for. */
    const uh_frame_source *s = uh_source_at(finder, source);
    GArray *bundles = nullptr;
    if (s->run.summary || finder->is_glance)
        bundles = uh_read_bundles(finder, source, name, scanner);
    if (bundles)
        return bundles;
    g_autoptr(GArray) frames = uh_read_frames(finder, source, name, scanner);
    if (!name)
        keep_frames(finder, source, frames);
    return bundle_up(frames);
}
