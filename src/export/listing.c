#include "export/listing.h"

#include "export/spelling.h"
#include "query/rank.h"
#include "query/search/subset.h"
#include "query/units.h"

#include <math.h>

enum {
    WORTH_A_PIECE = 512,     /* zones and notes; fewer are written in the turn */
    LONGEST_PIECE = 8 << 20, /* bytes that a worker holds */
    MOST_KEPT = 4 << 20,     /* bytes of notes that wait for their zones to end */
    CACHE_LINE = 64,
};

typedef struct open_zone {
    uh_buffer notes;
    GArray *allocated;  /* struct uh_allocated_note, one for each heap; may be NULL */
    GString *followers; /* the text of the zones in it that start with it; may be NULL */
} open_zone;

typedef struct worker_state {
    alignas(CACHE_LINE) uh_piece piece;
    bool has_piece;
    uh_buffer notes;   /* of the zone at hand */
    GArray *allocated; /* likewise, as in open_zone */

    /* The walk's notes about zones, as a list for each zone. Each link is an index plus 1. */
    GArray *first_notes;
    GArray *next_notes;
} worker_state;

typedef struct listing {
    worker_state states[UH_MAX_WORKERS];
    const uh_lister *lister;
    uh_outlet *outlet;

    /* These belong to the thread whose turn it is. */
    GArray *open; /* open_zone, by depth; those past the open zones are empty */
    size_t kept;
    bool overfull;
} listing;

static void link_notes(worker_state *state, const uh_walk *walk)
{
    g_array_set_size(state->first_notes, 0);
    g_array_set_size(state->first_notes, walk->note_count ? (guint)walk->zone_count : 0);
    g_array_set_size(state->next_notes, (guint)walk->note_count);
    for (uint32_t link = (uint32_t)walk->note_count; link > 0; link--) {
        const uh_note *note = &walk->notes[link - 1];
        if (note->zone == UH_NO_ZONE ||
            !(uh_describes_zone(note) || uh_note_kind(note) == UH_NOTE_ALLOCATED))
            continue;
        uint32_t *first = &g_array_index(state->first_notes, uint32_t, note->zone);
        g_array_index(state->next_notes, uint32_t, link - 1) = *first;
        *first = link;
    }
}

static void add_allocated(GArray **allocated, struct uh_allocated_note note)
{
    if (!*allocated)
        *allocated = g_array_new(FALSE, FALSE, sizeof note);
    guint i = 0;
    while (i < (*allocated)->len && g_array_index(*allocated, typeof(note), i).heap != note.heap)
        i++;
    if (i == (*allocated)->len)
        g_array_append_vals(*allocated, &(struct uh_allocated_note){.heap = note.heap}, 1);
    struct uh_allocated_note *sum = &g_array_index(*allocated, typeof(note), i);
    sum->count = uh_add_capped(sum->count, uh_max(note.count, 0));
    sum->bytes = uh_add_capped(sum->bytes, uh_max(note.bytes, 0));
}

/* Allocations are summed apart, as a long zone may have any number of such notes. */
static void add_notes(uh_buffer *notes, GArray **allocated, const worker_state *state,
                      const uh_walk *walk, size_t zone)
{
    uint32_t link = walk->note_count ? g_array_index(state->first_notes, uint32_t, zone) : 0;
    for (; link; link = g_array_index(state->next_notes, uint32_t, link - 1)) {
        const uh_note *note = &walk->notes[link - 1];
        if (uh_note_kind(note) == UH_NOTE_ALLOCATED)
            add_allocated(allocated, uh_note_record(note).allocated);
        else
            uh_put_bytes(notes, note->record.data, note->record.size);
    }
}

/* Moves the sums to the end of the notes, and returns all of those. */
static uh_span close_notes(uh_buffer *notes, GArray *allocated)
{
    if (allocated) {
        for (guint i = 0; i < allocated->len; i++)
            uh_put_record(notes, &(uh_record){UH_NOTE_ALLOCATED,
                                              .allocated = g_array_index(
                                                  allocated, struct uh_allocated_note, i)});
        g_array_set_size(allocated, 0);
    }
    return uh_buffer_span(notes);
}

/* `around` is the innermost zone around this one that goes on past the walk, or NULL. */
static bool must_follow(const uh_zone *zone, const uh_zone *around)
{
    return around && zone->start_ns == around->start_ns && zone->end_ns > zone->start_ns;
}

static open_zone *open_at(listing *l, size_t depth)
{
    if (depth >= l->open->len)
        g_array_set_size(l->open, (guint)depth + 1);
    return &g_array_index(l->open, open_zone, depth);
}

static void clear_open_zone(gpointer data)
{
    open_zone *open = data;
    uh_buffer_free(&open->notes);
    g_clear_pointer(&open->allocated, g_array_unref);
    if (open->followers)
        g_string_free(g_steal_pointer(&open->followers), TRUE);
}

static void keep_notes(listing *l, const worker_state *state, const uh_walk *walk, size_t zone)
{
    open_zone *open = open_at(l, walk->zones[zone].depth);
    uh_buffer *notes = &open->notes;
    size_t before = notes->size;
    add_notes(notes, &open->allocated, state, walk, zone);
    if (before > 0 && notes->size > before && l->kept + notes->size - before > MOST_KEPT) {
        notes->size = before;
        l->overfull = true;
    }
    l->kept += notes->size - before;
}

/* Where the text of a zone goes that has to do with other walks. */
static GString *place_for(listing *l, const uh_zone *zone, const uh_zone *around)
{
    if (!must_follow(zone, around))
        return l->outlet->text;
    open_zone *leader = open_at(l, around->depth);
    if (!leader->followers)
        leader->followers = g_string_new(nullptr);
    return leader->followers;
}

/* Deals with the zones that began before the walk, go on after it, or must wait for one that does.
 */
static void list_in_turn(listing *l, const worker_state *state, uint32_t track, const uh_walk *walk)
{
    const uh_zone *around = nullptr;
    for (size_t i = 0; i < walk->zone_count; i++) {
        const uh_zone *zone = &walk->zones[i];
        if (zone->flags & UH_ZONE_ELSEWHERE) {
            keep_notes(l, state, walk, i);
            around = zone;
        } else if ((zone->flags & UH_ZONE_RESUMED) || must_follow(zone, around)) {
            GString *out = place_for(l, zone, around);
            open_zone *ended = open_at(l, zone->depth);
            l->kept -= ended->notes.size;
            add_notes(&ended->notes, &ended->allocated, state, walk, i);
            l->lister->zone(out, l->lister->context, track, zone,
                            close_notes(&ended->notes, ended->allocated));
            if (ended->followers)
                uh_append_bytes(out, ended->followers->str, ended->followers->len);
            clear_open_zone(ended);
            uh_outlet_spill(l->outlet);
        }
    }
}

static void spill(const listing *l, worker_state *state)
{
    if (!state->has_piece)
        uh_outlet_spill(l->outlet);
    else if (state->piece.text->len >= LONGEST_PIECE)
        uh_piece_deliver(&state->piece, l->outlet, false);
}

/* Writes all else: to the worker's piece if it has one, or otherwise, in its turn, to the outlet.
 */
static void list_the_rest(const listing *l, worker_state *state, uint32_t track,
                          const uh_walk *walk)
{
    const uh_lister *lister = l->lister;
    GString *const *out = state->has_piece ? &state->piece.text : &l->outlet->text;
    const uh_zone *around = nullptr;
    for (size_t i = 0; i < walk->zone_count; i++) {
        const uh_zone *zone = &walk->zones[i];
        if (zone->flags & UH_ZONE_ELSEWHERE) {
            around = zone;
        } else if (!(zone->flags & UH_ZONE_RESUMED) && !must_follow(zone, around)) {
            state->notes.size = 0;
            add_notes(&state->notes, &state->allocated, state, walk, i);
            lister->zone(*out, lister->context, track, zone,
                         close_notes(&state->notes, state->allocated));
            spill(l, state);
        }
    }
    for (size_t i = 0; lister->moment && i < walk->note_count; i++) {
        lister->moment(*out, lister->context, track, &walk->notes[i]);
        spill(l, state);
    }
}

static bool in_turn(void *context, unsigned worker, uint32_t track, const uh_walk *walk)
{
    listing *l = context;
    worker_state *state = &l->states[worker];
    link_notes(state, walk);
    list_in_turn(l, state, track, walk);
    state->has_piece = walk->zone_count + walk->note_count >= WORTH_A_PIECE;
    if (state->has_piece)
        uh_piece_claim(&state->piece, l->outlet);
    else
        list_the_rest(l, state, track, walk);
    return uh_outlet_spill(l->outlet);
}

static void after_turn(void *context, unsigned worker, uint32_t track, const uh_walk *walk)
{
    listing *l = context;
    worker_state *state = &l->states[worker];
    if (state->has_piece) {
        list_the_rest(l, state, track, walk);
        uh_piece_deliver(&state->piece, l->outlet, true);
    }
}

void uh_list_zones(const uh_question *question, const uh_lister *lister, uh_outlet *outlet)
{
    g_autoptr(GArray) open = g_array_new(FALSE, TRUE, sizeof(open_zone));
    g_array_set_clear_func(open, clear_open_zone);
    listing l = {.lister = lister, .outlet = outlet, .open = open};
    for (worker_state *state = l.states; state < l.states + UH_MAX_WORKERS; state++) {
        state->first_notes = g_array_new(FALSE, TRUE, sizeof(uint32_t));
        state->next_notes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }

    uh_replay(question->trace, question->request->window, question->tracks,
              &(uh_listener){in_turn, after_turn, &l});
    if (l.overfull)
        uh_report_warn(question->report,
                       "zones that were open together had over %s of metadata, and some of it is "
                       "left out",
                       uh_show_bytes(MOST_KEPT).text);

    for (worker_state *state = l.states; state < l.states + UH_MAX_WORKERS; state++) {
        uh_piece_free(&state->piece);
        uh_buffer_free(&state->notes);
        g_clear_pointer(&state->allocated, g_array_unref);
        g_array_unref(state->first_notes);
        g_array_unref(state->next_notes);
    }
}

/* A whole real gets a point, so that it is read back as one. */
static void append_real_argument(GString *out, int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    size_t start = out->len;
    if (!isfinite(value)) {
        uh_append_json(out, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return;
    }
    uh_append_real(out, value);
    if (!strpbrk(out->str + start, ".e"))
        uh_append(out, ".0");
}

static void append_argument(GString *out, struct uh_argument_note argument)
{
    uh_append_json_bytes(out, argument.key);
    uh_append(out, ":");
    if (argument.type == UH_VALUE_INTEGER)
        uh_append_integer(out, argument.number);
    else if (argument.type == UH_VALUE_REAL)
        append_real_argument(out, argument.number);
    else if (argument.type == UH_VALUE_JSON)
        uh_append_json_value(out, argument.text);
    else
        uh_append_json_bytes(out, argument.text);
}

/* The key is `what`, which needs no escapes, and then the heap's name. */
static void append_heap_figure(GString *out, const char *what, const char *heap, int64_t figure)
{
    size_t quote = out->len;
    uh_append_json(out, heap);
    g_string_insert(out, (gssize)quote + 1, what);
    uh_append(out, ":");
    uh_append_integer(out, figure);
}

static void append_allocated(GString *out, const uh_trace *trace, struct uh_allocated_note note)
{
    const char *heap = uh_heap_at(trace, (uint64_t)note.heap)->name;
    append_heap_figure(out, "allocated bytes: ", heap, note.bytes);
    uh_append(out, ",");
    append_heap_figure(out, "allocations: ", heap, note.count);
}

void uh_append_arguments(GString *out, const uh_trace *trace, const char *prefix, uh_span notes)
{
    bool any = false;
    uh_cursor cursor = uh_cursor_over(notes);
    for (uh_record note; uh_take_record(&cursor, &note);) {
        if (note.kind != UH_NOTE_ARGUMENT && note.kind != UH_NOTE_ALLOCATED)
            continue;
        uh_append(out, any ? "" : prefix);
        uh_append(out, any ? "," : "{");
        any = true;
        if (note.kind == UH_NOTE_ARGUMENT)
            append_argument(out, note.argument);
        else
            append_allocated(out, trace, note.allocated);
    }
    if (any)
        uh_append(out, "}");
}
