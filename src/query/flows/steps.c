/* Blocks are loaded in order of their beginnings. No later one can have a note before that time, so
 * all that is earlier is first merged out of those that are loaded. */
#include "query/flows/steps.h"

#include "query/search/subset.h"

/* What is left of one block's steps. */
typedef struct batch {
    GArray *steps;
    guint next;
} batch;

typedef struct merge {
    const uh_flow_scope *scope;
    uh_step_visit *visit;
    void *context;
    GPtrArray *blocks;
    GSequence *batches; /* in the order of their next steps */
} merge;

uh_selection uh_select_flows(uh_trace *trace, uh_window window)
{
    g_autofree bool *tracks = g_new(bool, trace->tracks->len);
    for (guint id = 0; id < trace->tracks->len; id++)
        tracks[id] = true;
    return uh_select_notes(trace, window, tracks, uh_note_bit(UH_NOTE_FLOW));
}

uint64_t uh_selected_bytes(const uh_selection *selection)
{
    uint64_t size = 0;
    for (guint i = 0; i < selection->blocks->len; i++)
        size += uh_selected_block(selection, i)->size;
    return size;
}

static int compare_steps(gconstpointer left, gconstpointer right)
{
    const uh_step *a = left;
    const uh_step *b = right;
    if (a->time_ns != b->time_ns)
        return uh_order(a->time_ns, b->time_ns);
    return a->phase != b->phase ? uh_order(a->phase, b->phase) : uh_order(a->track, b->track);
}

static const uh_step *next_of(const batch *b)
{
    return &g_array_index(b->steps, uh_step, b->next);
}

static int compare_batches(gconstpointer left, gconstpointer right, gpointer data [[maybe_unused]])
{
    return compare_steps(next_of(left), next_of(right));
}

static void free_batch(gpointer data)
{
    g_array_unref(((batch *)data)->steps);
    g_free(data);
}

static void visit_until(merge *m, int64_t end_ns)
{
    while (!g_sequence_is_empty(m->batches)) {
        GSequenceIter *first = g_sequence_get_begin_iter(m->batches);
        batch *b = g_sequence_get(first);
        if (next_of(b)->time_ns >= end_ns)
            return;
        m->visit(m->context, next_of(b));
        if (++b->next == b->steps->len)
            g_sequence_remove(first);
        else
            g_sequence_sort_changed(first, compare_batches, nullptr);
    }
}

/* Fills in all but the track. Returns false if the note is no step, or is not wanted. */
static bool read_step(const uh_flow_scope *scope, const uh_walk *walk, const uh_note *note,
                      uh_step *step)
{
    const uh_trace *trace = scope->selection->trace;
    if (uh_note_kind(note) != UH_NOTE_FLOW ||
        !uh_overlaps(scope->selection->window, note->time_ns, note->time_ns))
        return false;
    uh_record record = uh_note_record(note);
    struct uh_flow_note flow = record.flow;
    if (record.kind != UH_NOTE_FLOW || flow.phase < UH_FLOW_BEGINS || flow.phase > UH_FLOW_ENDS)
        return false;

    uint32_t site = flow.site > 0 && flow.site < trace->sites->len ? (uint32_t)flow.site : 0;
    uh_zone zone =
        note->zone == UH_NO_ZONE ? (uh_zone){.site = UH_NO_ZONE} : walk->zones[note->zone];
    *step = (uh_step){
        .key = {uh_site_at(trace, site)->name, (uint64_t)flow.id},
        .time_ns = note->time_ns,
        .phase = (uh_flow_phase)flow.phase,
        .flow_site = site,
        .site = zone.site,
        .depth = zone.depth,
        .start_ns = zone.start_ns,
    };
    return scope->wants(scope->context, step->key);
}

static void load_block(void *context, uh_scanner *scanner, size_t index)
{
    merge *m = context;
    const uh_block *block = m->blocks->pdata[index];
    visit_until(m, block->begin_ns);
    if (!uh_scanner_walk(scanner, m->scope->selection->trace, block))
        return;

    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(uh_step));
    bool in_order = true;
    for (size_t i = 0; i < scanner->walk.note_count; i++) {
        uh_step step;
        if (!read_step(m->scope, &scanner->walk, &scanner->walk.notes[i], &step))
            continue;
        step.track = block->track;
        if (steps->len > 0)
            in_order &= compare_steps(&g_array_index(steps, uh_step, steps->len - 1), &step) <= 0;
        g_array_append_val(steps, step);
    }
    if (!in_order)
        g_array_sort(steps, compare_steps);
    if (steps->len > 0)
        g_sequence_insert_sorted(m->batches,
                                 g_memdup2(&(batch){g_steal_pointer(&steps), 0}, sizeof(batch)),
                                 compare_batches, nullptr);
}

static int compare_beginnings(gconstpointer left, gconstpointer right)
{
    return uh_order((*(const uh_block *const *)left)->begin_ns,
                    (*(const uh_block *const *)right)->begin_ns);
}

void uh_read_steps(const uh_flow_scope *scope, uh_step_visit *visit, void *context)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_copy(scope->selection->blocks, nullptr, nullptr);
    g_autoptr(GSequence) batches = g_sequence_new(free_batch);
    g_ptr_array_sort(blocks, compare_beginnings);
    merge m = {scope, visit, context, blocks, batches};
    uh_parallel(scope->selection->trace, blocks->len, 1, load_block, &m);
    visit_until(&m, INT64_MAX);
}
