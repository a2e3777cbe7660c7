/* A coarse clock gives notes on different tracks the same time. Those are taken as beginnings, then
 * steps, then ends. So where an id is used again at the very time that its last flow ends, the new
 * flow comes first, and holds the old one until that time has passed. */
#include "query/flows/flow_reader.h"

#include "format/hash.h"
#include "query/search/hit_rows.h"

typedef struct open_flow {
    uh_flow flow;
    uh_flow displaced; /* the one that had its key before; without steps if there is none */
    GList link;
} open_flow;

struct uh_flow_reader {
    const uh_selection *selection;
    uh_flow_filter *wants;
    const void *filter_context;
    uh_pager *pager;
    size_t notes;
};

typedef struct reading {
    uh_flow_visit *visit;
    void *context;
    GHashTable *open; /* open_flow, which starts with its key */
    GQueue by_age;
    size_t open_steps;
} reading;

uh_selection uh_select_flows(uh_trace *trace, uh_window window)
{
    g_autofree bool *tracks = g_new(bool, trace->tracks->len);
    for (guint id = 0; id < trace->tracks->len; id++)
        tracks[id] = true;
    return uh_select_notes(trace, window, tracks, uh_note_bit(UH_NOTE_FLOW));
}

static bool is_sound(const uh_trace *trace, const uh_record *note)
{
    return note->kind == UH_NOTE_FLOW && note->flow.site >= 0 &&
           note->flow.site < trace->sites->len && note->flow.phase >= UH_FLOW_BEGINS &&
           note->flow.phase <= UH_FLOW_ENDS;
}

static uh_flow_key key_of(const uh_trace *trace, struct uh_flow_note note)
{
    return (uh_flow_key){uh_site_at(trace, (size_t)note.site)->name, (uint64_t)note.id};
}

static void collect(void *context, uh_sieve *sieve, const uh_walk *walk)
{
    const uh_flow_reader *reader = context;
    const uh_trace *trace = reader->selection->trace;
    for (size_t i = 0; i < walk->note_count; i++) {
        if (uh_note_kind(&walk->notes[i]) != UH_NOTE_FLOW)
            continue;
        uh_record note = uh_note_record(&walk->notes[i]);
        if (is_sound(trace, &note) &&
            reader->wants(reader->filter_context, key_of(trace, note.flow)))
            uh_sieve_add_note(sieve, walk, i, note.flow.phase);
    }
}

uh_flow_reader *uh_flow_reader_new(const uh_selection *selection, uh_flow_filter *wants,
                                   const void *context)
{
    uh_flow_reader *reader = g_new(uh_flow_reader, 1);
    *reader = (uh_flow_reader){selection, wants, context,
                               .pager = uh_pager_new(selection, INT64_MAX, collect, reader)};
    reader->notes = uh_pager_survey(reader->pager, 1);
    return reader;
}

void uh_flow_reader_free(uh_flow_reader *reader)
{
    uh_pager_free(reader->pager);
    g_free(reader);
}

size_t uh_flow_notes(const uh_flow_reader *reader)
{
    return reader->notes;
}

static guint hash_key(gconstpointer data)
{
    const uh_flow_key *key = data;
    return (guint)((key->id * UH_GOLDEN_RATIO + (uintptr_t)key->name) * UH_GOLDEN_RATIO >> 32);
}

static gboolean same_key(gconstpointer left, gconstpointer right)
{
    const uh_flow_key *a = left;
    const uh_flow_key *b = right;
    return a->name == b->name && a->id == b->id;
}

static void hand_over(reading *r, uh_flow *flow)
{
    if (!flow->steps)
        return;
    r->visit(r->context, flow);
    r->open_steps -= flow->steps->len;
    g_clear_pointer(&flow->steps, g_array_unref);
}

static void close_flow(reading *r, open_flow *open)
{
    hand_over(r, &open->displaced);
    hand_over(r, &open->flow);
    g_hash_table_remove(r->open, open);
    g_queue_unlink(&r->by_age, &open->link);
    g_free(open);
}

static void add_step(reading *r, uh_flow *flow, uh_step step)
{
    if (!flow->steps)
        flow->steps = g_array_sized_new(FALSE, FALSE, sizeof step, 2);
    if (flow->step_count++ < UH_KEPT_STEPS) {
        g_array_append_val(flow->steps, step);
        r->open_steps++;
    } else {
        g_array_index(flow->steps, uh_step, UH_KEPT_STEPS - 1) = step;
    }
}

static void take_step(reading *r, uh_flow fresh, uh_step step)
{
    open_flow *open = g_hash_table_lookup(r->open, &fresh.key);
    if (!open) {
        open = g_new(open_flow, 1);
        *open = (open_flow){fresh, .link.data = open};
        g_hash_table_add(r->open, open);
        g_queue_push_tail_link(&r->by_age, &open->link);
    } else if (step.phase == UH_FLOW_BEGINS) {
        hand_over(r, &open->displaced);
        open->displaced = open->flow;
        open->flow = fresh;
    } else if (open->displaced.steps && step.time_ns == uh_first_step(&open->flow)->time_ns) {
        add_step(r, &open->displaced, step);
        if (step.phase == UH_FLOW_ENDS)
            hand_over(r, &open->displaced);
        return;
    }
    add_step(r, &open->flow, step);
    if (step.phase == UH_FLOW_ENDS)
        close_flow(r, open);
}

int64_t uh_read_flows(uh_flow_reader *reader, uh_flow_visit *visit, void *context)
{
    const uh_trace *trace = reader->selection->trace;
    g_autoptr(GHashTable) open = g_hash_table_new(hash_key, same_key);
    reading r = {visit, context, .open = open};
    int64_t given_up = 0;
    for (size_t i = 0; i < reader->notes; i++) {
        const uh_hit *hit = uh_pager_at(reader->pager, i);
        uh_record note = uh_note_of_hit(hit);
        if (note.kind != UH_NOTE_FLOW)
            break;
        uh_step step = {
            .time_ns = hit->position.first,
            .phase = (uh_flow_phase)note.flow.phase,
            .track = uh_selected_block(reader->selection, hit->position.block)->track,
            .site = hit->zone.site,
            .depth = hit->zone.depth,
            .start_ns = hit->zone.start_ns,
        };
        take_step(&r, (uh_flow){key_of(trace, note.flow), .site = (uint32_t)note.flow.site}, step);
        for (; r.open_steps > UH_MOST_OPEN_STEPS; given_up++)
            close_flow(&r, r.by_age.head->data);
    }
    while (r.by_age.head)
        close_flow(&r, r.by_age.head->data);
    return given_up;
}
