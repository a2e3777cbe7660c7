#include "query/frames/frame_outlays.h"

#include "reader/bisect.h"

enum {
    PAGE_FRAMES = 1 << 16
};

typedef struct paged_frame {
    uh_frame frame;
    int64_t reach_ns; /* the latest end so far, as frames on several lanes may overlap */
} paged_frame;

typedef struct worker_state {
    alignas(64) uh_accounts accounts;
    size_t place; /* of the frame at hand */
} worker_state;

struct uh_frame_outlays {
    uh_trace *trace;
    uh_heap_choice heaps;
    uh_frame_reader reader;
    GPtrArray *tracks;

    size_t first;         /* the number of the page's first frame */
    GArray *page;         /* paged_frame */
    uh_accounts accounts; /* by place in the page */

    GHashTable *kept_at; /* a frame's number to its owner in `kept`, which is never 0 */
    uh_accounts kept;
};

typedef struct heap_row {
    const char *heap;
    uh_outlay total;
    int64_t mean_bytes;
    int64_t max_bytes;
    int64_t max_frame;
} heap_row;

const uh_field uh_heap_outlay_fields[] = {
    UH_FIELD(heap_row, heap, "heap", "heap", TEXT),
    UH_FIELD(heap_row, total.bytes, "bytes", "allocated", BYTES),
    UH_FIELD(heap_row, total.count, "allocations", "allocs", COUNT),
    UH_FIELD(heap_row, mean_bytes, "mean_bytes", "a frame", BYTES),
    UH_FIELD(heap_row, max_bytes, "max_bytes", "at most", BYTES),
    UH_FIELD(heap_row, max_frame, "max_frame", "in frame", NUMBER),
    {0},
};

static void free_outlays(gpointer data)
{
    uh_frame_outlays *o = data;
    uh_frame_reader_free(&o->reader);
    g_ptr_array_unref(o->tracks);
    g_array_unref(o->page);
    uh_accounts_free(&o->accounts);
    g_hash_table_unref(o->kept_at);
    uh_accounts_free(&o->kept);
    g_free(o);
}

uh_frame_outlays *uh_frame_outlays_new(const uh_question *question, const uh_series *series,
                                       uh_heap_choice heaps)
{
    uh_trace *trace = question->trace;
    uh_frame_outlays *o = g_new(uh_frame_outlays, 1);
    *o = (uh_frame_outlays){
        .trace = trace,
        .heaps = heaps,
        .reader.series = series,
        .tracks = g_ptr_array_new(),
        .page = g_array_new(FALSE, FALSE, sizeof(paged_frame)),
        .kept_at = g_hash_table_new(nullptr, nullptr),
    };
    uint32_t process = uh_track_at(trace, (size_t)series->name.track_number)->process;
    for (guint id = 1; id < trace->tracks->len; id++) {
        if (question->tracks[id] && uh_track_at(trace, id)->process == process)
            g_ptr_array_add(o->tracks, uh_track_at(trace, id));
    }
    return uh_report_keep(question->report, o, free_outlays);
}

/* ---- Reading a page ---- */

typedef struct reading {
    worker_state states[UH_MAX_WORKERS];
    const uh_frame_outlays *outlays;
    GPtrArray *blocks;
} reading;

static void add_note(void *context, const uh_note *note [[maybe_unused]], const uh_heap *heap,
                     uh_outlay outlay)
{
    worker_state *state = context;
    uh_accounts_add(&state->accounts, state->place, heap->name, (uh_spending){.inclusive = outlay});
}

static void add_block(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    reading *r = context;
    worker_state *state = &r->states[worker];
    const uh_block *block = g_ptr_array_index(r->blocks, index);
    const paged_frame *frames = (const paged_frame *)r->outlays->page->data;
    size_t count = r->outlays->page->len;
    for (state->place = UH_COUNT_BELOW(frames, count, reach_ns, block->begin_ns);
         state->place < count && frames[state->place].frame.start_ns <= block->end_ns;
         state->place++)
        uh_visit_frame_outlays(r->outlays->heaps, &frames[state->place].frame, block->track, walk,
                               add_note, state);
}

/* Returns the times that the page's frames cover. */
static uh_window list_page(uh_frame_outlays *o, size_t first)
{
    const uh_series *series = o->reader.series;
    size_t count = MIN(PAGE_FRAMES, series->first_shown + series->shown - first);
    paged_frame *frames = (paged_frame *)g_array_set_size(o->page, (guint)count)->data;
    int64_t reach_ns = 0;
    for (size_t i = 0; i < count; i++) {
        uh_frame frame = uh_frame_at(&o->reader, first + i);
        reach_ns = uh_max(reach_ns, frame.start_ns + frame.duration_ns);
        frames[i] = (paged_frame){frame, reach_ns};
    }
    o->first = first;
    return (uh_window){frames[0].frame.start_ns, reach_ns};
}

static void turn_to(uh_frame_outlays *o, size_t number)
{
    if (number - o->first < o->page->len)
        return;
    uh_window span = list_page(o, number);
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (guint i = 0; i < o->tracks->len; i++)
        uh_add_allocating_blocks(blocks, g_ptr_array_index(o->tracks, i), span);
    reading r = {.outlays = o, .blocks = blocks};
    uh_scan(&(uh_selection){o->trace, UH_ALL_TIME, .blocks = blocks}, 1, uh_worker_count(),
            add_block, &r);
    uh_accounts_free(&o->accounts);
    for (worker_state *state = r.states; state < r.states + UH_MAX_WORKERS; state++)
        uh_accounts_merge(&o->accounts, &state->accounts);
}

/* ---- What is made of the pages ---- */

static heap_row *row_of(GArray *rows, const char *heap)
{
    guint i = 0;
    while (i < rows->len && g_array_index(rows, heap_row, i).heap != heap)
        i++;
    if (i == rows->len)
        g_array_append_vals(rows, &(heap_row){.heap = heap, .max_bytes = -1}, 1);
    return &g_array_index(rows, heap_row, i);
}

static void count_frame(uh_frame_outlays *o, size_t number, GArray *rows)
{
    turn_to(o, number);
    size_t place = number - o->first;
    for (const uh_account *account = uh_first_account(&o->accounts, place); account;
         account = uh_next_account(&o->accounts, account)) {
        heap_row *row = row_of(rows, account->heap);
        uh_add_outlay(&row->total, account->spending.inclusive);
        if (account->spending.inclusive.bytes > row->max_bytes) {
            row->max_bytes = account->spending.inclusive.bytes;
            row->max_frame = (int64_t)number;
        }
    }
    size_t owner = GPOINTER_TO_SIZE(g_hash_table_lookup(o->kept_at, GSIZE_TO_POINTER(number)));
    if (owner)
        uh_accounts_add_owner(&o->kept, owner, &o->accounts, place);
}

static int by_bytes_then_name(gconstpointer left, gconstpointer right)
{
    const heap_row *a = left;
    const heap_row *b = right;
    int order = uh_order(b->total.bytes, a->total.bytes);
    return order ? order : strcmp(a->heap, b->heap);
}

uh_rows uh_sum_frame_outlays(uh_frame_outlays *outlays, uh_rows wanted, uh_report *report)
{
    for (size_t i = 0; i < wanted.count; i++) {
        const uh_frame *frame = uh_row_at(&wanted, i);
        g_hash_table_insert(outlays->kept_at, GSIZE_TO_POINTER((size_t)frame->number),
                            GSIZE_TO_POINTER(i + 1));
    }
    const uh_series *series = outlays->reader.series;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(heap_row));
    for (size_t i = 0; i < series->shown; i++)
        count_frame(outlays, series->first_shown + i, rows);
    for (guint i = 0; i < rows->len; i++) {
        heap_row *row = &g_array_index(rows, heap_row, i);
        row->mean_bytes = row->total.bytes / (int64_t)MAX(series->shown, 1);
    }
    g_array_sort(rows, by_bytes_then_name);
    return uh_report_rows(report, rows);
}

void uh_frame_statement(uh_frame_outlays *outlays, size_t number, uh_statement *statement)
{
    size_t owner =
        GPOINTER_TO_SIZE(g_hash_table_lookup(outlays->kept_at, GSIZE_TO_POINTER(number)));
    if (!owner)
        turn_to(outlays, number);
    uh_statement_fill(statement, owner ? &outlays->kept : &outlays->accounts,
                      owner ? owner : number - outlays->first);
}
