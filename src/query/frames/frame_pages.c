#include "query/frames/frame_pages.h"

#include "query/caveats.h"
#include "query/rank.h"

/* About the least in a page, so that a reader's few pages reach well back. */
enum {
    PAGE_FRAMES = 1024
};

constexpr size_t most_kept_frames = 1 << 19;

typedef struct page {
    uh_window starts;
    int64_t last_end_ns;
    size_t first; /* its first frame's number */
    size_t count;
    GArray *sources; /* guint, ascending */
} page;

struct uh_frame_pages {
    const uh_frame_finder *finder;
    int64_t budget_ns; /* -1 for each frame's own */
    GArray *pages;
};

static void free_pages(gpointer data)
{
    uh_frame_pages *all = data;
    for (guint i = 0; i < all->pages->len; i++)
        g_array_unref(g_array_index(all->pages, page, i).sources);
    g_array_unref(all->pages);
    g_free(all);
}

uh_frame_extent uh_extent_of(const GArray *bundles)
{
    uh_frame_extent extent = {0, UH_MAX_TIME, 0, 0};
    for (guint i = 0; i < bundles->len; i++) {
        const uh_bundle *bundle = &g_array_index(bundles, uh_bundle, i);
        extent.count += bundle->count;
        extent.first_start_ns = uh_min(extent.first_start_ns, bundle->first_start_ns);
        extent.last_start_ns = uh_max(extent.last_start_ns, bundle->last_start_ns);
        extent.last_end_ns = uh_max(extent.last_end_ns, bundle->last_end_ns);
    }
    return extent;
}

/* Returns empty pages that cover all time, and that begin where sources do. */
static GArray *cut_pages(const uh_frame_extent *extents, guint count)
{
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(uh_frame_extent));
    for (guint i = 0; i < count; i++)
        g_array_append_vals(sorted, &extents[i], extents[i].count > 0);
    uh_sort_ascending(sorted, offsetof(uh_frame_extent, first_start_ns));

    GArray *pages = g_array_new(FALSE, FALSE, sizeof(page));
    int64_t from_ns = 0;
    size_t frames = 0;
    for (guint i = 0; i < sorted->len; i++) {
        const uh_frame_extent *extent = &g_array_index(sorted, uh_frame_extent, i);
        bool is_last = i + 1 == sorted->len;
        int64_t to_ns = is_last ? UH_MAX_TIME : extent[1].first_start_ns;
        frames += extent->count;
        if (is_last || (frames >= PAGE_FRAMES && to_ns > from_ns)) {
            page next = {{from_ns, to_ns}, .sources = g_array_new(FALSE, FALSE, sizeof(guint))};
            g_array_append_val(pages, next);
            from_ns = to_ns;
            frames = 0;
        }
    }
    return pages;
}

/* The first page for which `is_past` is false. There must be one. */
static page *find_page(const GArray *pages, bool (*is_past)(const page *, int64_t), int64_t key)
{
    guint low = 0;
    for (guint high = pages->len - 1; low < high;) {
        guint middle = low + (high - low) / 2;
        if (is_past(&g_array_index(pages, page, middle), key))
            low = middle + 1;
        else
            high = middle;
    }
    return &g_array_index(pages, page, low);
}

static bool is_before_start(const page *p, int64_t start_ns)
{
    return p->starts.to_ns <= start_ns;
}

static bool is_before_number(const page *p, int64_t number)
{
    return p->first + p->count <= (size_t)number;
}

static void add_to_page(page *p, guint source, size_t count, int64_t end_ns)
{
    if (p->sources->len == 0 || g_array_index(p->sources, guint, p->sources->len - 1) != source)
        g_array_append_val(p->sources, source);
    p->count += count;
    p->last_end_ns = uh_max(p->last_end_ns, end_ns);
}

/* Only a source that reaches past a page's end has to be read again. */
static void fill_pages(const uh_frame_pages *all, const uh_frame_extent *extents, const char *name)
{
    uh_scanner scanner = {};
    for (guint source = 0; source < all->finder->sources->len; source++) {
        uh_frame_extent extent = extents[source];
        if (extent.count == 0)
            continue;
        page *home = find_page(all->pages, is_before_start, extent.first_start_ns);
        if (extent.last_start_ns < home->starts.to_ns) {
            add_to_page(home, source, extent.count, extent.last_end_ns);
            continue;
        }
        g_autoptr(GArray) frames = uh_read_frames(all->finder, source, name, &scanner);
        for (guint i = 0; i < frames->len; i++) {
            const uh_listed_frame *frame = &g_array_index(frames, uh_listed_frame, i);
            home = find_page(all->pages, is_before_start, frame->start_ns);
            add_to_page(home, source, 1, frame->end_ns);
        }
    }
    uh_scanner_free(&scanner);
}

static int by_start(gconstpointer left, gconstpointer right)
{
    const uh_frame *a = left;
    const uh_frame *b = right;
    if (a->start_ns != b->start_ns)
        return uh_order(a->start_ns, b->start_ns);
    return a->track != b->track ? uh_order(a->track, b->track) : uh_order(a->depth, b->depth);
}

static uh_frame frame_of(const uh_frame_pages *all, guint source, const uh_listed_frame *frame)
{
    int64_t budget_ns = all->budget_ns >= 0 ? all->budget_ns : frame->budget_ns;
    return (uh_frame){
        .start_ns = frame->start_ns,
        .duration_ns = frame->end_ns - frame->start_ns,
        .budget_ns = budget_ns > 0 ? budget_ns : UH_ABSENT,
        .track = uh_source_at(all->finder, source)->run.first->track,
        .depth = frame->depth & 0xffffff,
        .open = frame->unfinished,
    };
}

static void add_source(uh_frame_reader *reader, const page *p, guint source, GArray *frames)
{
    const uh_frame_pages *all = reader->series->pages;
    g_autoptr(GArray) listed =
        uh_read_frames(all->finder, source, reader->series->name.name, &reader->scanner);
    guint count = frames->len;
    g_array_set_size(frames, count + listed->len);
    for (guint i = 0; i < listed->len; i++) {
        const uh_listed_frame *frame = &g_array_index(listed, uh_listed_frame, i);
        if (frame->start_ns >= p->starts.from_ns && frame->start_ns < p->starts.to_ns)
            g_array_index(frames, uh_frame, count++) = frame_of(all, source, frame);
    }
    g_array_set_size(frames, count);
}

static void load_page(uh_frame_reader *reader, const page *p, GArray *frames)
{
    g_array_set_size(frames, 0);
    for (guint i = 0; i < p->sources->len; i++)
        add_source(reader, p, g_array_index(p->sources, guint, i), frames);

    bool in_order = true;
    for (guint i = 1; in_order && i < frames->len; i++)
        in_order = by_start(&g_array_index(frames, uh_frame, i - 1),
                            &g_array_index(frames, uh_frame, i)) <= 0;
    if (!in_order)
        g_array_sort(frames, by_start);

    /* A file that has changed since it was first read must still give the frames it promised. */
    uh_frame lost = {.start_ns = p->starts.from_ns, .budget_ns = UH_ABSENT, .open = true};
    while (frames->len < p->count)
        g_array_append_val(frames, lost);
    g_array_set_size(frames, (guint)p->count);
    for (guint i = 0; i < frames->len; i++)
        g_array_index(frames, uh_frame, i).number = (int64_t)(p->first + i);
}

static bool holds(const GArray *frames, size_t number)
{
    return frames && number - (size_t)g_array_index(frames, uh_frame, 0).number < frames->len;
}

void uh_frame_reader_keep(uh_frame_reader *reader)
{
    if (reader->series->shown <= most_kept_frames)
        reader->kept = g_new0(GArray *, reader->series->pages->pages->len);
}

/* Takes over the reference to `spare`, which may be NULL, and returns one. */
static GArray *read_page(uh_frame_reader *reader, size_t number, GArray *spare)
{
    const GArray *pages = reader->series->pages->pages;
    const page *p = find_page(pages, is_before_number, (int64_t)number);
    GArray **kept = reader->kept ? &reader->kept[p - &g_array_index(pages, page, 0)] : nullptr;
    if (kept && spare)
        g_array_unref(g_steal_pointer(&spare));
    if (kept && *kept)
        return g_array_ref(*kept);
    GArray *frames =
        spare ? spare : g_array_sized_new(FALSE, FALSE, sizeof(uh_frame), (guint)p->count);
    load_page(reader, p, frames);
    if (kept)
        *kept = g_array_ref(frames);
    return frames;
}

/* Puts the page that holds a frame first among the reader's, in place of the least recently used.
 */
static void turn_to(uh_frame_reader *reader, size_t number)
{
    size_t slot = 0;
    while (slot + 1 < UH_COUNT(reader->recent) && !holds(reader->recent[slot], number))
        slot++;
    GArray *frames = reader->recent[slot];
    if (!holds(frames, number))
        frames = read_page(reader, number, frames);
    for (; slot > 0; slot--)
        reader->recent[slot] = reader->recent[slot - 1];
    reader->recent[0] = frames;
}

uh_frame uh_frame_at(uh_frame_reader *reader, size_t number)
{
    if (!holds(reader->recent[0], number))
        turn_to(reader, number);
    const uh_frame *frames = &g_array_index(reader->recent[0], uh_frame, 0);
    return frames[number - (size_t)frames->number];
}

/* ---- Stretches ---- */

static bool is_over_budget(const uh_frame *frame)
{
    return !frame->open && frame->budget_ns != UH_ABSENT && frame->duration_ns > frame->budget_ns;
}

static void extend(uh_stretch *stretch, const uh_stretch *next)
{
    if (stretch->count == 0) {
        *stretch = *next;
        return;
    }
    stretch->count += next->count;
    stretch->to_ns = uh_max(stretch->to_ns, next->to_ns);
    stretch->total_ns = uh_add_amounts(stretch->total_ns, next->total_ns);
    stretch->over_budget += next->over_budget;
    if (next->longest.duration_ns > stretch->longest.duration_ns)
        stretch->longest = next->longest;
}

/* Returns false if the bundles are not just the page's frames, in order. */
static bool unbundle(uh_frame_reader *reader, const page *p, GArray *stretches)
{
    const uh_frame_pages *all = reader->series->pages;
    int64_t number = (int64_t)p->first;
    int64_t after_ns = p->starts.from_ns - 1;
    for (guint i = 0; i < p->sources->len; i++) {
        guint source = g_array_index(p->sources, guint, i);
        g_autoptr(GArray) bundles =
            uh_read_bundles(all->finder, source, reader->series->name.name, &reader->scanner);
        for (guint j = 0; bundles && j < bundles->len; j++) {
            const uh_bundle *b = &g_array_index(bundles, uh_bundle, j);
            uh_stretch next = {number,
                               b->count,
                               b->first_start_ns,
                               b->last_end_ns,
                               b->total_ns,
                               all->budget_ns < 0 ? b->over_budget : 0,
                               frame_of(all, source, &b->longest)};
            next.longest.number = number + b->longest_index;
            if (b->first_start_ns <= after_ns || b->last_start_ns >= p->starts.to_ns)
                return false;

            /* Only the frames can tell how many are over a budget that is not their own. */
            if (all->budget_ns > 0 && next.longest.duration_ns > all->budget_ns)
                next.over_budget = UH_ABSENT;
            g_array_append_val(stretches, next);
            number += b->count;
            after_ns = b->last_start_ns;
        }
    }
    return (size_t)number == p->first + p->count;
}

/* The stretch of a frame's page that holds it. Its `over_budget` is absent if its figures are. */
static const uh_stretch *stretch_holding(uh_frame_reader *reader, size_t number)
{
    const page *p = find_page(reader->series->pages->pages, is_before_number, (int64_t)number);
    if (!reader->stretches)
        reader->stretches = g_array_new(FALSE, FALSE, sizeof(uh_stretch));
    GArray *known = reader->stretches;
    if ((known->len == 0 || (size_t)g_array_index(known, uh_stretch, 0).first != p->first) &&
        !unbundle(reader, p, g_array_set_size(known, 0))) {
        uh_stretch whole = {(int64_t)p->first, (int64_t)p->count, .over_budget = UH_ABSENT};
        g_array_append_val(g_array_set_size(known, 0), whole);
    }
    const uh_stretch *stretch = &g_array_index(known, uh_stretch, 0);
    while ((size_t)(stretch->first + stretch->count) <= number)
        stretch++;
    return stretch;
}

uh_stretch uh_frames_between(uh_frame_reader *reader, size_t first, size_t end)
{
    uh_stretch all = {};
    for (size_t number = first; number < end;) {
        const uh_stretch *known = stretch_holding(reader, number);
        size_t known_end = (size_t)(known->first + known->count);
        if ((size_t)known->first == number && known_end <= end && known->over_budget != UH_ABSENT) {
            extend(&all, known);
            number = known_end;
        }
        for (; number < MIN(known_end, end); number++) {
            uh_frame f = uh_frame_at(reader, number);
            extend(&all, &(uh_stretch){f.number, 1, f.start_ns, f.start_ns + f.duration_ns,
                                       f.duration_ns, is_over_budget(&f), f});
        }
    }
    return all;
}

/* ---- Making and freeing ---- */

void uh_frame_reader_free(uh_frame_reader *reader)
{
    for (size_t slot = 0; slot < UH_COUNT(reader->recent); slot++)
        g_clear_pointer(&reader->recent[slot], g_array_unref);
    for (guint i = 0; reader->kept && i < reader->series->pages->pages->len; i++)
        g_clear_pointer(&reader->kept[i], g_array_unref);
    g_clear_pointer(&reader->kept, g_free);
    g_clear_pointer(&reader->stretches, g_array_unref);
    uh_scanner_free(&reader->scanner);
    reader->series = nullptr;
}

/* The number of the first frame that overlaps a window, or of the last; -1 if none does. */
static int64_t outermost_in(uh_frame_reader *reader, uh_window window, bool last)
{
    const GArray *pages = reader->series->pages->pages;
    for (guint i = 0; i < pages->len; i++) {
        const page *p = &g_array_index(pages, page, last ? pages->len - 1 - i : i);
        if (p->starts.from_ns >= window.to_ns || p->last_end_ns < window.from_ns)
            continue;
        for (size_t j = 0; j < p->count; j++) {
            uh_frame frame = uh_frame_at(reader, p->first + (last ? p->count - 1 - j : j));
            if (uh_overlaps(window, frame.start_ns, frame.start_ns + frame.duration_ns))
                return frame.number;
        }
    }
    return -1;
}

void uh_make_pages(const uh_question *question, const uh_frame_finder *finder,
                   const uh_frame_extent *extents, uh_series *series)
{
    uh_frame_pages *all = g_new(uh_frame_pages, 1);
    *all = (uh_frame_pages){finder, question->request->budget_ns,
                            cut_pages(extents, finder->sources->len)};
    series->pages = uh_report_keep(question->report, all, free_pages);
    fill_pages(all, extents, series->name.name);
    for (guint i = 0; i < all->pages->len; i++) {
        g_array_index(all->pages, page, i).first = series->count;
        series->count += g_array_index(all->pages, page, i).count;
    }

    uh_window window = question->request->window;
    if (window.from_ns == 0 && window.to_ns >= UH_MAX_TIME) {
        series->shown = series->count;
        return;
    }
    uh_frame_reader reader = {.series = series};
    int64_t first = outermost_in(&reader, window, false);
    if (first >= 0) {
        series->first_shown = (size_t)first;
        series->shown = (size_t)(outermost_in(&reader, window, true) + 1 - first);
    }
    uh_frame_reader_free(&reader);
}
