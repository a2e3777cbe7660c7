#include "query/search/pager.h"

#include "query/rank.h"

enum {
    FIRST_PAGE = 32, /* hits: enough for a text report, and found in as many blocks or fewer */
    FULL_PAGE = 400000,
    PAGE_RECORD_BYTES = 48 << 20,
    ALLOCATION_BYTES = 24, /* about what the allocator adds to each hit's records */
};

static const uh_position beginning = {.first = INT64_MIN};
static const uh_position end = {.first = INT64_MAX};

/* What is known of a block's hits. */
typedef struct extent {
    uh_position least; /* none that is still to come precedes this */
    uh_position greatest;
    size_t count;
} extent;

struct uh_pager {
    const uh_selection *selection;
    uh_collect *collect;
    void *context;
    extent *extents; /* by block */
    size_t first_page_size;

    GArray *page; /* uh_hit; NULL during the survey */
    size_t page_start;
    uh_position after; /* the last hit of the pages before */

    pthread_mutex_t lock; /* for the page that is being filled, which is all that follows */
    uh_shortlist filling;
    size_t record_bytes; /* at least those of its hits */
};

uh_pager *uh_pager_new(const uh_selection *selection, int64_t top, uh_collect *collect,
                       void *context)
{
    uh_pager *pager = g_new(uh_pager, 1);
    *pager = (uh_pager){
        .selection = selection,
        .collect = collect,
        .context = context,
        .extents = g_new0(extent, selection->blocks->len),
        .first_page_size = (size_t)CLAMP(top, FIRST_PAGE, FULL_PAGE),
        .after = beginning,
    };
    pthread_mutex_init(&pager->lock, nullptr);
    return pager;
}

void uh_pager_free(uh_pager *pager)
{
    if (pager->page)
        g_array_unref(pager->page);
    pthread_mutex_destroy(&pager->lock);
    g_free(pager->extents);
    g_free(pager);
}

static uh_sieve sift(uh_pager *pager, unsigned worker, size_t index, const uh_walk *walk,
                     uh_position before)
{
    uh_sieve sieve = {worker, (uint32_t)index, pager, pager->after, before, end, beginning, 0};
    pager->collect(pager->context, &sieve, walk);
    return sieve;
}

static void survey_block(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    uh_pager *pager = context;
    uh_sieve sieve = sift(pager, worker, index, walk, beginning);
    pager->extents[index] = (extent){sieve.least, sieve.greatest, sieve.count};
}

size_t uh_pager_survey(uh_pager *pager, double share)
{
    uh_scan(pager->selection, share, uh_worker_count(), survey_block, pager);
    size_t count = 0;
    for (guint i = 0; i < pager->selection->blocks->len; i++)
        count += pager->extents[i].count;
    return count;
}

/* ---- Filling a page ---- */

static int compare_positions(gconstpointer left, gconstpointer right)
{
    return uh_precedes(left, right) ? -1 : uh_precedes(right, left);
}

static void clear_hit(gpointer hit)
{
    g_free((void *)((uh_hit *)hit)->records.data);
}

static size_t bytes_of(const uh_hit *hit)
{
    return hit->records.size ? hit->records.size + ALLOCATION_BYTES : 0;
}

static uh_position position_to_beat(const uh_pager *pager)
{
    const uh_hit *last = uh_shortlist_last(&pager->filling);
    return last ? last->position : end;
}

/* Long records make for a page of fewer hits. */
static void keep_within_memory(uh_pager *pager)
{
    const GArray *hits = pager->filling.items;
    for (;;) {
        pager->record_bytes = 0;
        for (guint i = 0; i < hits->len; i++)
            pager->record_bytes += bytes_of(&g_array_index(hits, uh_hit, i));
        if (pager->record_bytes <= PAGE_RECORD_BYTES / 2 || hits->len == 1)
            return;
        uh_shortlist_cut(&pager->filling, hits->len / 2);
    }
}

void uh_sieve_add(uh_sieve *sieve, uh_hit hit)
{
    uh_pager *pager = sieve->pager;
    hit.records.data = g_memdup2(hit.records.data, hit.records.size);
    pthread_mutex_lock(&pager->lock);
    if (uh_shortlist_offer(&pager->filling, &hit))
        pager->record_bytes += bytes_of(&hit);
    else
        clear_hit(&hit);
    if (pager->record_bytes > PAGE_RECORD_BYTES)
        keep_within_memory(pager);
    sieve->before = position_to_beat(pager);
    pthread_mutex_unlock(&pager->lock);
}

void uh_sieve_add_note(uh_sieve *sieve, const uh_walk *walk, size_t index)
{
    const uh_note *note = &walk->notes[index];
    uh_position position = {note->time_ns, 0, sieve->block, (uint32_t)index};
    if (!uh_sieve_wants(sieve, &position))
        return;
    uh_zone zone =
        note->zone == UH_NO_ZONE ? (uh_zone){.site = UH_NO_ZONE} : walk->zones[note->zone];
    uh_sieve_add(sieve, (uh_hit){position, zone, note->record});
}

static void fill_from_block(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    uh_pager *pager = context;
    pthread_mutex_lock(&pager->lock);
    uh_position before = position_to_beat(pager);
    pthread_mutex_unlock(&pager->lock);
    pager->extents[index].least = sift(pager, worker, index, walk, before).least;
}

static int compare_blocks(gconstpointer left, gconstpointer right, gpointer data)
{
    const extent *extents = data;
    return compare_positions(&extents[*(const uint32_t *)left].least,
                             &extents[*(const uint32_t *)right].least);
}

/* The indices of the blocks that have hits to come, the most promising first. */
static GArray *blocks_to_come(const uh_pager *pager)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < pager->selection->blocks->len; i++) {
        const extent *e = &pager->extents[i];
        if (e->count > 0 && uh_precedes(&pager->after, &e->greatest))
            g_array_append_val(blocks, i);
    }
    g_array_sort_with_data(blocks, compare_blocks, pager->extents);
    return blocks;
}

/* Reads blocks in growing waves, until the next cannot have a hit that belongs on the page. */
static GArray *fill_page(uh_pager *pager, size_t size)
{
    pager->filling = uh_shortlist_new(sizeof(uh_hit), size, compare_positions);
    pager->record_bytes = 0;
    g_array_set_clear_func(pager->filling.items, clear_hit);

    g_autoptr(GArray) blocks = blocks_to_come(pager);
    for (size_t done = 0; done < blocks->len;) {
        const uint32_t *next = &g_array_index(blocks, uint32_t, done);
        uh_position before = position_to_beat(pager);
        if (!uh_precedes(&pager->extents[*next].least, &before))
            break;
        size_t wave = MIN(uh_worker_count() + done / 2, blocks->len - done);
        uh_scan_subset(pager->selection, next, wave, fill_from_block, pager);
        done += wave;
    }
    return uh_shortlist_finish(&pager->filling);
}

static void turn_page(uh_pager *pager)
{
    pager->after = g_array_index(pager->page, uh_hit, pager->page->len - 1).position;
    pager->page_start += pager->page->len;
    g_array_unref(pager->page);
    pager->page = fill_page(pager, FULL_PAGE);
}

static void turn_back(uh_pager *pager)
{
    g_array_unref(g_steal_pointer(&pager->page));
    pager->page_start = 0;
    pager->after = beginning;
    for (guint i = 0; i < pager->selection->blocks->len; i++)
        pager->extents[i].least = beginning;
}

const uh_hit *uh_pager_at(uh_pager *pager, size_t index)
{
    static const uh_hit lost;
    if (index < pager->page_start)
        turn_back(pager);
    if (!pager->page)
        pager->page = fill_page(pager, pager->first_page_size);
    while (index - pager->page_start >= pager->page->len) {
        if (pager->page->len == 0)
            return &lost;
        turn_page(pager);
    }
    return &g_array_index(pager->page, uh_hit, index - pager->page_start);
}

size_t uh_pager_at_hand(const uh_pager *pager, size_t index)
{
    return pager->page->len > 0 ? pager->page_start + pager->page->len - index : 1;
}
