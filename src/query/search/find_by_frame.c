/* `find --by frame`: the calls and time of the zones that match, in each frame.
 *
 * A zone belongs to the frame in which it starts. The frames are added up a page at a time. */
#include "query/caveats.h"
#include "query/rank.h"
#include "query/search/find.h"
#include "query/search/locator.h"

enum {
    PAGE_FRAMES = 1 << 21,
    LISTED = 10,
};

typedef struct tally {
    int64_t calls;
    int64_t total_ns;
    int64_t max_ns;
} tally;

typedef struct frame_row {
    uh_frame frame;
    tally tally;
} frame_row;

const uh_field uh_history_fields[] = {
    UH_FIELD(frame_row, frame.number, "frame", "frame", NUMBER),
    UH_FIELD(frame_row, frame.start_ns, "start_ns", "start", TIME),
    UH_FIELD(frame_row, tally.calls, "calls", "calls", COUNT),
    UH_FIELD(frame_row, tally.total_ns, "total_ns", "total", DURATION),
    UH_FIELD(frame_row, tally.max_ns, "max_ns", "longest", DURATION),
    UH_FIELD(frame_row, frame.duration_ns, "frame_ns", "whole\nframe", DURATION),
    UH_FIELD(frame_row, frame.open, "open", nullptr, FLAG),
    {0},
};

/* A zone that reaches over the border between blocks. */
typedef struct spanning {
    bool exists;
    uint32_t depth;
    int64_t start_ns;
} spanning;

typedef struct block_facts {
    int64_t earliest_ns; /* no match starts before this */
    int64_t matches;
    spanning ended; /* the outermost match that began in an earlier block */
    spanning cover; /* the outermost match that goes on into a later one */
} block_facts;

typedef struct history {
    uh_search *search;
    const uh_series *series;
    block_facts *facts; /* by block */
    uh_locator *locators[UH_MAX_WORKERS];

    pthread_mutex_t lock; /* for the page's tallies, while they are added up */
    tally *page;
    size_t page_start; /* the number of its first frame */
    size_t page_size;

    uh_frame_reader reader;
    frame_row row;
} history;

/* ---- Matches inside matches ---- */

static void note_ended(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    history *h = context;
    const GArray *matches = uh_search_block(h->search, worker, index, walk);
    h->facts[index].earliest_ns = UH_MAX_TIME;
    if (matches->len == 0)
        return;
    const uh_zone *first = &walk->zones[g_array_index(matches, uint32_t, 0)];
    h->facts[index].earliest_ns = first->start_ns;
    h->facts[index].ended =
        (spanning){first->flags & UH_ZONE_RESUMED, first->depth, first->start_ns};
}

/* A zone's duration and metadata are known only in the block where it ends. Going backward carries
 * the news that it matches to the blocks before. */
static void find_covers(history *h)
{
    const uh_selection *selection = &h->search->selection;
    uh_scan(selection, 1, uh_worker_count(), note_ended, h);
    spanning cover = {};
    for (size_t i = selection->blocks->len; i-- > 0;) {
        h->facts[i].cover = cover;
        spanning ended = h->facts[i].ended;
        bool is_inside =
            cover.exists && cover.depth < ended.depth && cover.start_ns <= ended.start_ns;
        if (ended.exists && !is_inside)
            cover = ended;
        if (i > 0 &&
            uh_selected_block(selection, i - 1)->track != uh_selected_block(selection, i)->track)
            cover.exists = false;
    }
}

/* The index of the outermost match that ends in a later block, after which all zones are inside it;
 * or the number of zones. */
static size_t find_cover(const history *h, size_t index, const uh_walk *walk)
{
    spanning cover = h->facts[index].cover;
    bool by_name = uh_search_is_by_name(h->search);
    for (size_t i = 0; i < walk->zone_count; i++) {
        const uh_zone *zone = &walk->zones[i];
        if (!(zone->flags & UH_ZONE_ELSEWHERE) || zone->end_ns <= h->search->request.window.from_ns)
            continue;
        if (by_name
                ? h->search->named[zone->site]
                : cover.exists && cover.depth == zone->depth && cover.start_ns == zone->start_ns)
            return i;
    }
    return walk->zone_count;
}

/* ---- Adding up a page ---- */

static void add_tally(tally *sum, tally more)
{
    sum->calls += more.calls;
    sum->total_ns = uh_add_amounts(sum->total_ns, more.total_ns);
    sum->max_ns = uh_max(sum->max_ns, more.max_ns);
}

static void add_to_page(history *h, int64_t frame, tally more)
{
    if (frame < (int64_t)h->page_start || frame >= (int64_t)(h->page_start + h->page_size))
        return;
    pthread_mutex_lock(&h->lock);
    add_tally(&h->page[(size_t)frame - h->page_start], more);
    pthread_mutex_unlock(&h->lock);
}

static void add_block(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    history *h = context;
    const GArray *matches = uh_search_block(h->search, worker, index, walk);
    const uint32_t *found = (const uint32_t *)matches->data;
    h->facts[index].matches = matches->len;
    h->facts[index].earliest_ns = matches->len ? walk->zones[found[0]].start_ns : UH_MAX_TIME;
    size_t cover = matches->len ? find_cover(h, index, walk) : 0;

    int64_t frame = UH_ABSENT;
    tally sum = {};
    int64_t outer_end_ns = 0; /* of the latest match that is inside no other */
    for (guint i = 0; i < matches->len; i++) {
        const uh_zone *zone = &walk->zones[found[i]];
        int64_t holder = uh_frame_holding(h->locators[worker], zone->start_ns);
        if (holder != frame) {
            add_to_page(h, frame, sum);
            frame = holder;
            sum = (tally){};
        }
        bool is_inner = found[i] > cover || zone->start_ns < outer_end_ns;
        outer_end_ns = uh_max(outer_end_ns, zone->end_ns);
        int64_t time_ns = uh_search_time(h->search, zone);
        add_tally(&sum,
                  (tally){1, is_inner && !h->search->request.exclusive ? 0 : time_ns, time_ns});
    }
    add_to_page(h, frame, sum);
}

static void fill_page(history *h, size_t first)
{
    const uh_series *series = h->series;
    size_t end = series->first_shown + series->shown;
    h->page_start = first;
    h->page_size = MIN(PAGE_FRAMES, end - first);
    g_free(h->page);
    h->page = g_new0(tally, h->page_size);

    size_t next = first + h->page_size;
    int64_t from_ns = first > series->first_shown ? uh_frame_at(&h->reader, first).start_ns : 0;
    int64_t to_ns = next < end ? uh_frame_at(&h->reader, next).start_ns : UH_MAX_TIME;
    const uh_selection *selection = &h->search->selection;
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < selection->blocks->len; i++) {
        if (h->facts[i].earliest_ns < to_ns && uh_selected_block(selection, i)->end_ns >= from_ns)
            g_array_append_val(blocks, i);
    }
    uh_scan_subset(selection, (const uint32_t *)blocks->data, blocks->len, add_block, h);
}

static const void *make_row(void *context, size_t index)
{
    history *h = context;
    size_t number = h->series->first_shown + index;
    if (number < h->page_start || number >= h->page_start + h->page_size)
        fill_page(h, number);
    h->row = (frame_row){uh_frame_at(&h->reader, number), h->page[number - h->page_start]};
    return &h->row;
}

/* ---- The answer ---- */

static void free_history(gpointer data)
{
    history *h = data;
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++) {
        uh_frame_reader_free(&h->locators[worker]->reader);
        g_free(h->locators[worker]);
    }
    uh_frame_reader_free(&h->reader);
    pthread_mutex_destroy(&h->lock);
    g_free(h->page);
    g_free(h->facts);
    g_free(h);
}

static history *history_new(uh_search *search, const uh_series *series)
{
    history *h = g_new(history, 1);
    *h = (history){.search = search,
                   .series = series,
                   .facts = g_new0(block_facts, search->selection.blocks->len),
                   .reader.series = series};
    pthread_mutex_init(&h->lock, nullptr);
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++) {
        h->locators[worker] = g_new0(uh_locator, 1);
        h->locators[worker]->reader.series = series;
    }
    if (!uh_search_is_by_name(search) && !search->request.exclusive)
        find_covers(h);
    fill_page(h, series->first_shown);
    return h;
}

static int most_time_first(gconstpointer left, gconstpointer right)
{
    return uh_order(((const frame_row *)right)->tally.total_ns,
                    ((const frame_row *)left)->tally.total_ns);
}

static uh_rows summarise(history *h, int64_t top, uh_found *found, uh_report *report)
{
    uh_shortlist busiest =
        uh_shortlist_new(sizeof(frame_row), top >= 0 ? (size_t)top : LISTED, most_time_first);
    uh_gauge *gauge = uh_gauge_new(h->series->shown, 1);
    for (uh_pass pass = {}; uh_gauge_next_pass(gauge, &pass);) {
        for (size_t i = 0; i < h->series->shown; i += (size_t)(1 / pass.share)) {
            const frame_row *row = make_row(h, i);
            uh_gauge_add(gauge, 0, row->tally.total_ns);
            if (pass.is_main) {
                found->zones += row->tally.calls;
                if (row->tally.calls > 0)
                    uh_shortlist_offer(&busiest, row);
            }
        }
    }
    found->durations = uh_gauge_finish(gauge, report);
    return uh_report_rows(report, uh_shortlist_finish(&busiest));
}

bool uh_find_by_frame(const uh_question *question, uh_search *search, bool by_time, uh_found *found,
                      GError **error)
{
    const uh_series *series = uh_series_for(question, true, error);
    if (!series)
        return false;
    history *h = uh_report_keep(question->report, history_new(search, series), free_history);
    int64_t top = question->request->top;
    uh_rows busiest = summarise(h, by_time ? 0 : top, found, question->report);
    uh_rows all = {.count = series->shown, .make = make_row, .context = h};
    found->shown_frames = by_time ? all : busiest;
    found->frames = top >= 0 ? found->shown_frames : all;

    found->left_out = -found->zones;
    for (guint i = 0; i < search->selection.blocks->len; i++)
        found->left_out += h->facts[i].matches;
    return true;
}
