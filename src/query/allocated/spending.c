#include "query/allocated/spending.h"

#include "query/frames/series.h"
#include "query/search/subset.h"
#include "reader/bisect.h"

const uh_parameter uh_parameter_heap = {"heap", "NAME", "Count only what this heap allocated",
                                        UH_PARAMETER_TEXT, offsetof(uh_request, heap)};
const uh_parameter uh_parameter_per_heap = {"per-heap", nullptr,
                                            "In CSV, give each row a line for each heap",
                                            UH_PARAMETER_FLAG, offsetof(uh_request, per_heap)};

/* ---- Choosing heaps ---- */

static bool has_allocations(const uh_trace *trace)
{
    for (guint id = 0; trace->heaps->len > 1 && id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        for (size_t i = 0; i < track->block_count; i++) {
            if (uh_notes_allocations(&track->blocks[i]))
                return true;
        }
    }
    return false;
}

static const char *heap_named(const uh_trace *trace, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint id = 1; id < trace->heaps->len; id++) {
        const char *known = uh_heap_at(trace, id)->name;
        if (strcmp(known, name) == 0)
            return known;
        g_ptr_array_add(names, (gpointer)known);
    }
    uh_set_unknown_name(error, "heap", name, names);
    return nullptr;
}

static inline bool is_chosen(uh_heap_choice choice, const uh_heap *heap)
{
    return !choice.only || heap->name == choice.only;
}

static void warn_of_sampling(uh_report *report, uh_heap_choice choice)
{
    g_autoptr(GHashTable) told = g_hash_table_new(nullptr, nullptr);
    for (guint id = 1; id < choice.trace->heaps->len; id++) {
        const uh_heap *heap = uh_heap_at(choice.trace, id);
        if (heap->sampling.sample_bytes > 0 && is_chosen(choice, heap) &&
            g_hash_table_add(told, (gpointer)heap->name))
            uh_report_warn(report, "the heap '%s' is sampled, so its figures are estimates",
                           heap->name);
    }
}

bool uh_choose_heaps(const uh_question *question, uh_heap_choice *choice, GError **error)
{
    const char *name = question->request->heap;
    *choice = (uh_heap_choice){.only = name ? heap_named(question->trace, name, error) : nullptr};
    if (name && !choice->only)
        return false;
    if (has_allocations(question->trace)) {
        choice->trace = question->trace;
        question->report->has_allocations = true;
        question->report->per_heap = question->request->per_heap;
        warn_of_sampling(question->report, *choice);
    }
    return true;
}

bool uh_need_allocations(uh_heap_choice choice, GError **error)
{
    if (!choice.trace)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "there are no allocations to sort by; record with --memory, or report "
                            "them with UH_ALLOCATE");
    return choice.trace != nullptr;
}

/* ---- Reading notes ---- */

void uh_add_allocating_blocks(GPtrArray *blocks, const uh_track *track, uh_window span)
{
    for (const uh_block *block = uh_block_reaching(track, span.from_ns);
         block < track->blocks + track->block_count && block->begin_ns <= span.to_ns; block++) {
        if (uh_notes_allocations(block))
            g_ptr_array_add(blocks, (gpointer)block);
    }
}

/* Returns NULL unless the note is of an allocation from a chosen heap. */
static inline const uh_heap *read_note(uh_heap_choice choice, const uh_note *note,
                                       uh_outlay *outlay)
{
    if (uh_note_kind(note) != UH_NOTE_ALLOCATED)
        return nullptr;
    uh_record record = uh_note_record(note);
    const uh_heap *heap = uh_heap_at(choice.trace, (uint64_t)record.allocated.heap);
    *outlay = (uh_outlay){uh_max(record.allocated.bytes, 0), uh_max(record.allocated.count, 0)};
    return record.kind != 0 && is_chosen(choice, heap) ? heap : nullptr;
}

static bool is_under(const uh_walk *walk, const uh_note *note, const uh_frame *frame)
{
    if (note->zone == UH_NO_ZONE)
        return false;
    const uh_zone *zone = &walk->zones[note->zone];
    while (zone->depth > frame->depth)
        zone--;
    return zone->depth == frame->depth && zone->start_ns == frame->start_ns &&
           (zone->end_ns - zone->start_ns == frame->duration_ns || (zone->flags & UH_ZONE_OPEN));
}

void uh_visit_frame_outlays(uh_heap_choice choice, const uh_frame *frame, uint32_t track,
                            const uh_walk *walk, uh_outlay_visit *visit, void *context)
{
    int64_t end_ns = frame->start_ns + frame->duration_ns;
    for (size_t i = UH_COUNT_BELOW(walk->notes, walk->note_count, time_ns, frame->start_ns);
         i < walk->note_count && walk->notes[i].time_ns <= end_ns; i++) {
        const uh_note *note = &walk->notes[i];
        uh_outlay outlay;
        const uh_heap *heap = read_note(choice, note, &outlay);
        if (!heap)
            continue;
        /* At a frame's edges, the time alone does not tell on which side a note is. */
        bool is_at_edge = note->time_ns == frame->start_ns || note->time_ns == end_ns;
        if (track == frame->track ? !is_at_edge || is_under(walk, note, frame)
                                  : note->time_ns < end_ns)
            visit(context, note, heap, outlay);
    }
}

/* ---- Spenders ---- */

#define UNCOUNTED UINT32_MAX

struct uh_zone_link {
    uint32_t parent;
    uint32_t spender;   /* its latest, which may be of an earlier heap: an index plus 1, or 0 */
    uint32_t parent_at; /* the parent that a zone would have at the depth of this index */
};

struct uh_note_link {
    uh_outlay outlay;
    uint32_t next; /* of the same heap: an index plus 1, or 0 */
    uint32_t heap; /* its id, or UNCOUNTED */
};

static void grow(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (!uh_grow(items, capacity, count, item_size))
        g_error("out of memory");
}

/* Returns false if no zone has a note that counts. */
static bool link_notes(uh_spenders *s, uh_heap_choice choice, const uh_walk *walk)
{
    grow(&s->notes, &s->note_capacity, walk->note_count, sizeof *s->notes);
    grow(&s->first_note, &s->heap_capacity, choice.trace->heaps->len, sizeof *s->first_note);
    bool any = false;
    for (uint32_t link = (uint32_t)walk->note_count; link > 0; link--) {
        const uh_note *note = &walk->notes[link - 1];
        struct uh_note_link *own = &s->notes[link - 1];
        const uh_heap *heap =
            note->zone != UH_NO_ZONE ? read_note(choice, note, &own->outlay) : nullptr;
        own->heap = heap ? (uint32_t)(heap - uh_heap_at(choice.trace, 0)) : UNCOUNTED;
        if (!heap)
            continue;
        own->next = s->first_note[own->heap];
        s->first_note[own->heap] = link;
        any = true;
    }
    return any;
}

static void link_zones(uh_spenders *s, const uh_walk *walk)
{
    grow(&s->zones, &s->zone_capacity, walk->zone_count + 1, sizeof *s->zones);
    struct uh_zone_link *links = s->zones;
    links[0].parent_at = UH_NO_ZONE;
    for (uint32_t i = 0; i < walk->zone_count; i++) {
        size_t depth = walk->zones[i].depth;
        links[i].parent = links[depth].parent_at;
        links[i].spender = 0;
        links[depth + 1].parent_at = i;
    }
}

/* Makes a spender of a zone and its ancestors, where the heap that starts at `first` has none. */
static uh_spender *spender_of(uh_spenders *s, uint32_t zone, uint32_t first, const char *heap)
{
    struct uh_zone_link *links = s->zones;
    size_t missing = 0;
    for (uint32_t z = zone; z != UH_NO_ZONE && links[z].spender <= first; z = links[z].parent)
        missing++;
    if (s->count + missing > s->capacity)
        grow(&s->all, &s->capacity, s->count + missing, sizeof *s->all);
    s->count += missing;

    uint32_t z = zone;
    for (uint32_t end = (uint32_t)s->count; missing > 0; missing--, end--) {
        uint32_t above = links[z].parent;
        uint32_t parent = missing > 1           ? end - 2
                          : above != UH_NO_ZONE ? links[above].spender - 1
                                                : UH_NO_ZONE;
        s->all[end - 1] = (uh_spender){.heap = heap, .zone = z, .parent = parent, .end = end};
        links[z].spender = end;
        z = above;
    }
    return &s->all[links[zone].spender - 1];
}

static void pass_upward(uh_spenders *s)
{
    for (size_t i = s->count; i-- > 0;) {
        uh_spender *spender = &s->all[i];
        uh_add_outlay(&spender->spending.inclusive, spender->spending.exclusive);
        if (spender->parent == UH_NO_ZONE)
            continue;
        uh_spender *parent = &s->all[spender->parent];
        uh_add_outlay(&parent->spending.inclusive, spender->spending.inclusive);
        parent->end = MAX(parent->end, spender->end);
    }
}

/* The work follows the zones that allocate, however many heaps and however deep the stacks. */
void uh_find_spenders(uh_spenders *spenders, uh_heap_choice choice, const uh_walk *walk)
{
    spenders->count = 0;
    if (!choice.trace || !link_notes(spenders, choice, walk))
        return;
    link_zones(spenders, walk);
    for (size_t i = 0; i < walk->note_count; i++) {
        uint32_t heap = spenders->notes[i].heap;
        if (heap == UNCOUNTED || spenders->first_note[heap] == 0)
            continue;
        const char *name = uh_heap_at(choice.trace, heap)->name;
        uint32_t first = (uint32_t)spenders->count;
        for (uint32_t link = spenders->first_note[heap]; link;
             link = spenders->notes[link - 1].next) {
            uh_spender *spender = spender_of(spenders, walk->notes[link - 1].zone, first, name);
            uh_add_outlay(&spender->spending.exclusive, spenders->notes[link - 1].outlay);
        }
        spenders->first_note[heap] = 0;
    }
    pass_upward(spenders);
}

void uh_spenders_free(uh_spenders *spenders)
{
    uh_free(spenders->all);
    uh_free(spenders->zones);
    uh_free(spenders->notes);
    uh_free(spenders->first_note);
}
