#include "query/spikes/surges.h"

#include "drain/usual.h"
#include "query/rank.h"

/* A figure surges if it is past the reach of noise, twice the typical one, and above that by: */
enum {
    FEWEST_BYTES = 16 << 10,
    FEWEST_ALLOCATIONS = 100,
    FEWEST_SAMPLES = 8, /* of a sampled heap, where chance alone gives a frame a few */
};

#define NO_TIMER UINT32_MAX

/* What the zones of one timer allocated from one heap by themselves. */
typedef struct receipt {
    const uh_heap *heap;
    uint32_t timer; /* or NO_TIMER */
    uh_outlay outlay;

    /* Of its largest note. */
    uint32_t track;
    int64_t largest_bytes;
    int64_t time_ns;
} receipt;

const uh_field uh_surge_fields[] = {
    UH_FIELD(uh_surge, heap, "heap", nullptr, TEXT),
    UH_FIELD(uh_surge, outlay.bytes, "bytes", nullptr, BYTES),
    UH_FIELD(uh_surge, typical.bytes, "typical_bytes", nullptr, BYTES),
    UH_FIELD(uh_surge, outlay.count, "allocations", nullptr, COUNT),
    UH_FIELD(uh_surge, typical.count, "typical_allocations", nullptr, COUNT),
    UH_FIELD(uh_surge, zone, "zone", nullptr, TEXT),
    UH_FIELD(uh_surge, in_zone.bytes, "zone_bytes", nullptr, BYTES),
    UH_FIELD(uh_surge, in_zone.count, "zone_allocations", nullptr, COUNT),
    UH_FIELD(uh_surge, track, "track", nullptr, TEXT),
    UH_FIELD(uh_surge, time_ns, "time_ns", nullptr, TIME),
    {0},
};

/* ---- Receipts ---- */

typedef struct collection {
    GArray *receipts;
    const uh_timers *timers;
    const uh_walk *walk;
    uint32_t track;
} collection;

GArray *uh_receipts_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(receipt));
}

/* Heaps of one name count as one, and have the same text for it. */
static int by_heap_then_timer(gconstpointer left, gconstpointer right)
{
    const receipt *a = left;
    const receipt *b = right;
    if (a->heap->name != b->heap->name)
        return strcmp(a->heap->name, b->heap->name);
    return uh_order(a->timer, b->timer);
}

static void combine(receipt *sum, receipt more)
{
    if (more.largest_bytes > sum->largest_bytes) {
        uh_add_outlay(&more.outlay, sum->outlay);
        *sum = more;
    } else {
        uh_add_outlay(&sum->outlay, more.outlay);
    }
}

static void add_note(void *context, const uh_note *note, const uh_heap *heap, uh_outlay outlay)
{
    enum {
        RECENT = 4 /* receipts, among which a loop's zones mostly find their own */
    };
    const collection *c = context;
    uint32_t timer =
        note->zone != UH_NO_ZONE ? c->timers->of_site[c->walk->zones[note->zone].site] : NO_TIMER;
    receipt added = {heap, timer, outlay, c->track, outlay.bytes, note->time_ns};
    for (guint back = 1; back <= MIN(c->receipts->len, RECENT); back++) {
        receipt *recent = &g_array_index(c->receipts, receipt, c->receipts->len - back);
        if (recent->heap == heap && recent->timer == timer) {
            combine(recent, added);
            return;
        }
    }
    g_array_append_val(c->receipts, added);
}

void uh_collect_receipts(GArray *receipts, uh_lens *lens, uh_heap_choice heaps,
                         const uh_frame *frame, uint32_t track)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    uh_add_allocating_blocks(blocks, uh_track_at(heaps.trace, track), uh_span_of(frame));
    collection c = {receipts, uh_lens_paths(lens)->timers, .track = track};
    for (guint i = 0; i < blocks->len; i++) {
        c.walk = uh_lens_walk(lens, g_ptr_array_index(blocks, i));
        if (c.walk)
            uh_visit_frame_outlays(heaps, frame, track, c.walk, add_note, &c);
    }
}

void uh_receipts_finish(GArray *receipts)
{
    g_array_sort(receipts, by_heap_then_timer);
    receipt *all = (receipt *)receipts->data;
    guint kept = 0;
    for (guint i = 0; i < receipts->len; i++) {
        if (kept > 0 && by_heap_then_timer(&all[kept - 1], &all[i]) == 0)
            combine(&all[kept - 1], all[i]);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(receipts, kept);
}

/* ---- Judging them ---- */

typedef struct neighbours {
    GArray *const *receipts;
    size_t count;
    size_t at;
} neighbours;

typedef struct usual_outlay {
    uh_usual bytes;
    uh_usual count;
} usual_outlay;

/* A frame's receipts from `first` to `last`, in their order. */
static uh_outlay sum_between(const GArray *receipts, const receipt *first, const receipt *last)
{
    const receipt *all = (const receipt *)receipts->data;
    size_t low = 0;
    for (size_t high = receipts->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_heap_then_timer(&all[middle], first) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    uh_outlay sum = {};
    for (; low < receipts->len && by_heap_then_timer(&all[low], last) <= 0; low++)
        uh_add_outlay(&sum, all[low].outlay);
    return sum;
}

static usual_outlay usual_between(neighbours n, const receipt *first, const receipt *last)
{
    int64_t bytes[UH_NEIGHBOURHOOD];
    int64_t counts[UH_NEIGHBOURHOOD];
    for (size_t i = 0; i < n.count; i++) {
        uh_outlay outlay = sum_between(n.receipts[i], first, last);
        bytes[i] = uh_min(outlay.bytes, UH_MAX_TIME - 1);
        counts[i] = uh_min(outlay.count, UH_MAX_TIME - 1);
    }
    return (usual_outlay){uh_usual_at(bytes, n.count, n.at), uh_usual_at(counts, n.count, n.at)};
}

static bool surges(int64_t figure, uh_usual usual, double least)
{
    int64_t excess = figure - usual.typical;
    return excess > usual.reach && excess >= usual.typical && (double)excess >= least;
}

/* The receipt of a heap that is furthest above its own usual bytes, or else its usual count. */
static const receipt *main_receipt(neighbours n, const uh_heap *heap, bool by_bytes)
{
    const GArray *own = n.receipts[n.at];
    const receipt *best = nullptr;
    int64_t best_excess = 0;
    for (guint i = 0; i < own->len; i++) {
        const receipt *r = &g_array_index(own, receipt, i);
        int64_t figure = by_bytes ? r->outlay.bytes : r->outlay.count;
        if (r->heap->name != heap->name || (best && figure <= best_excess))
            continue;
        usual_outlay usual = usual_between(n, r, r);
        int64_t excess = figure - (by_bytes ? usual.bytes : usual.count).typical;
        if (!best || excess > best_excess) {
            best = r;
            best_excess = excess;
        }
    }
    return best;
}

static void judge_heap(const uh_lens *lens, neighbours n, const uh_heap *heap, GArray *found)
{
    const receipt first = {heap, .timer = 0};
    const receipt last = {heap, .timer = NO_TIMER};
    uh_outlay outlay = sum_between(n.receipts[n.at], &first, &last);
    usual_outlay usual = usual_between(n, &first, &last);
    double sample_bytes = heap->sampling.sample_bytes;
    bool by_bytes =
        surges(outlay.bytes, usual.bytes, MAX(FEWEST_BYTES, FEWEST_SAMPLES * sample_bytes));
    /* One sample of a small block stands for very many, so an estimated count proves nothing. */
    if (!by_bytes && (sample_bytes > 0 || !surges(outlay.count, usual.count, FEWEST_ALLOCATIONS)))
        return;

    const uh_trace *trace = uh_lens_trace(lens);
    const receipt *r = main_receipt(n, heap, by_bytes);
    uh_surge surge = {
        .heap = heap->name,
        .outlay = outlay,
        .typical = {usual.bytes.typical, usual.count.typical},
        .zone = r->timer != NO_TIMER ? uh_lens_paths(lens)->timers->sites[r->timer]->name : nullptr,
        .in_zone = r->outlay,
        .track = uh_track_at(trace, uh_track_at(trace, r->track)->owner)->name,
        .time_ns = r->time_ns,
    };
    g_array_append_val(found, surge);
}

uh_rows uh_find_surges(const uh_lens *lens, GArray *const *receipts, size_t count, size_t at,
                       uh_report *report)
{
    const receipt *own = (const receipt *)receipts[at]->data;
    GArray *found = g_array_new(FALSE, FALSE, sizeof(uh_surge));
    for (guint i = 0; i < receipts[at]->len; i++) {
        if (i == 0 || own[i].heap->name != own[i - 1].heap->name)
            judge_heap(lens, (neighbours){receipts, count, at}, own[i].heap, found);
    }
    uh_sort_descending(found, offsetof(uh_surge, outlay.bytes));
    return uh_report_rows(report, found);
}
