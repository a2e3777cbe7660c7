#include "query/search/metadata.h"

#include "query/search/subset.h"

#include <stdlib.h>

enum {
    BORDER_MEMORY = 32 << 20, /* past this, a block is read again whenever its border is needed */
    BORDER_OVERHEAD = 256,
    UNTIDY_BYTES = 1 << 20, /* of records, before those that are overridden are worth dropping */
};

#define NO_NOTE UINT32_MAX

/* A block as it is stored, with its argument notes chained by zone. */
typedef struct chained {
    const uh_walk *walk;
    uh_scanner scanner;
    GArray *first; /* uint32_t, by zone */
    GArray *next;  /* uint32_t, by note */
} chained;

typedef struct piece {
    int64_t depth;
    int64_t start_ns;
    guint offset; /* in the border's records */
    guint size;
} piece;

typedef enum side {
    RESUMED,
    CONTINUING,
    SIDES
} side;

/* What a block notes on the zones that it shares with other blocks. */
typedef struct border {
    uint32_t lasting;      /* how many zones are open all through it */
    GArray *pieces[SIDES]; /* by depth */
    GByteArray *records;
} border;

typedef struct visitor {
    const uh_block *block;
    const uh_walk *walk; /* clipped to the window */
    bool is_ready;
    bool is_partial;
    chained own;
    GArray *twins; /* uint32_t: for each zone of a clipped walk, its index in `own` */
    chained other;
    border *spare; /* the last border for which there was no room */
    GByteArray *records;
} visitor;

struct uh_metadata {
    const uh_selection *selection;
    bool *tracks; /* by id: it has metadata */
    size_t reach; /* in blocks, from either end of a zone */
    visitor *visitors[UH_MAX_WORKERS];

    pthread_mutex_t lock; /* for what follows; a border never changes once it is there */
    GHashTable *borders;  /* by block */
    size_t border_bytes;
};

static bool has_arguments(const uh_block *block)
{
    return block->notes & uh_note_bit(UH_NOTE_ARGUMENT);
}

/* ---- Within a block ---- */

static chained chained_new(void)
{
    return (chained){.first = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     .next = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

static void chained_free(chained *c)
{
    uh_scanner_free(&c->scanner);
    g_array_unref(c->first);
    g_array_unref(c->next);
}

static void chain(chained *c, const uh_walk *walk)
{
    c->walk = walk;
    uint32_t *first = (uint32_t *)g_array_set_size(c->first, (guint)walk->zone_count)->data;
    uint32_t *next = (uint32_t *)g_array_set_size(c->next, (guint)walk->note_count)->data;
    for (size_t i = 0; i < walk->zone_count; i++)
        first[i] = NO_NOTE;
    for (uint32_t i = (uint32_t)walk->note_count; i-- > 0;) {
        const uh_note *note = &walk->notes[i];
        if (note->zone != UH_NO_ZONE && uh_note_kind(note) == UH_NOTE_ARGUMENT) {
            next[i] = first[note->zone];
            first[note->zone] = i;
        }
    }
}

static bool read_and_chain(chained *c, uh_trace *trace, const uh_block *block)
{
    if (!uh_scanner_walk(&c->scanner, trace, block))
        return false;
    chain(c, &c->scanner.walk);
    return true;
}

static void append_notes(GByteArray *records, const chained *c, size_t zone)
{
    uint32_t note = g_array_index(c->first, uint32_t, zone);
    for (; note != NO_NOTE; note = g_array_index(c->next, uint32_t, note)) {
        uh_span record = c->walk->notes[note].record;
        g_byte_array_append(records, record.data, (guint)record.size);
    }
}

/* ---- Between blocks ---- */

static border *border_new(const chained *c)
{
    border *b = g_new0(border, 1);
    b->records = g_byte_array_new();
    for (side s = 0; s < SIDES; s++)
        b->pieces[s] = g_array_new(FALSE, FALSE, sizeof(piece));

    g_autoptr(GByteArray) records = g_byte_array_new();
    for (size_t i = 0; i < c->walk->zone_count; i++) {
        const uh_zone *zone = &c->walk->zones[i];
        bool is_on[SIDES] = {zone->flags & UH_ZONE_RESUMED, zone->flags & UH_ZONE_ELSEWHERE};
        if (!is_on[RESUMED] && !is_on[CONTINUING])
            continue;
        b->lasting += is_on[RESUMED] && is_on[CONTINUING];
        append_notes(g_byte_array_set_size(records, 0), c, i);
        uh_keep_latest(records);
        piece p = {zone->depth, zone->start_ns, b->records->len, records->len};
        g_byte_array_append(b->records, records->data, records->len);
        for (side s = 0; s < SIDES; s++) {
            if (is_on[s] && p.size > 0)
                g_array_append_val(b->pieces[s], p);
        }
    }
    return b;
}

static void border_free(gpointer data)
{
    border *b = data;
    for (side s = 0; s < SIDES; s++)
        g_array_unref(b->pieces[s]);
    g_byte_array_unref(b->records);
    g_free(b);
}

static const border *known_border(uh_metadata *m, const uh_block *block)
{
    pthread_mutex_lock(&m->lock);
    const border *b = g_hash_table_lookup(m->borders, block);
    pthread_mutex_unlock(&m->lock);
    return b;
}

/* The border lasts at least until the visitor learns another. */
static const border *learn_border(uh_metadata *m, visitor *v, const uh_block *block,
                                  const chained *c)
{
    border *b = border_new(c);
    size_t pieces = b->pieces[RESUMED]->len + b->pieces[CONTINUING]->len;
    /* GLib's arrays may be half empty. */
    size_t bytes = BORDER_OVERHEAD + 2 * (pieces * sizeof(piece) + b->records->len);
    pthread_mutex_lock(&m->lock);
    if (m->border_bytes + bytes <= BORDER_MEMORY && !g_hash_table_contains(m->borders, block)) {
        g_hash_table_insert(m->borders, (gpointer)block, b);
        m->border_bytes += bytes;
    } else {
        g_clear_pointer(&v->spare, border_free);
        v->spare = b;
    }
    pthread_mutex_unlock(&m->lock);
    return b;
}

/* NULL if the block is damaged. */
static const border *border_of(uh_metadata *m, visitor *v, const uh_block *block)
{
    const border *b = known_border(m, block);
    if (!b && read_and_chain(&v->other, m->selection->trace, block))
        b = learn_border(m, v, block, &v->other);
    return b;
}

static bool ends_or_begins_in(const border *b, const uh_zone *zone)
{
    return b && b->lasting <= zone->depth;
}

static int compare_depths(const void *left, const void *right)
{
    return uh_order(((const piece *)left)->depth, ((const piece *)right)->depth);
}

static void append_piece(GByteArray *records, const border *b, side s, const uh_zone *zone)
{
    if (!b || b->pieces[s]->len == 0)
        return;
    const piece *p = bsearch(&(piece){.depth = zone->depth}, b->pieces[s]->data, b->pieces[s]->len,
                             sizeof(piece), compare_depths);
    if (!p || p->start_ns != zone->start_ns)
        return;
    guint before = records->len;
    g_byte_array_append(records, b->records->data + p->offset, p->size);
    if (records->len > UNTIDY_BYTES && g_bit_storage(records->len) > g_bit_storage(before))
        uh_keep_latest(records);
}

static void append_earlier(uh_metadata *m, visitor *v, const uh_track *track, const uh_zone *zone)
{
    /* Times alone say where the zone began, unless a block began at the same time. */
    const uh_block *block = v->block;
    while (block > track->blocks && block[-1].end_ns >= zone->start_ns) {
        block--;
        if (block->begin_ns == zone->start_ns && ends_or_begins_in(border_of(m, v, block), zone))
            break;
    }
    for (const uh_block *first = block; block < v->block; block++) {
        if (!has_arguments(block))
            continue;
        if ((size_t)MIN(block - first, v->block - block) >= m->reach)
            v->is_partial = true;
        else
            append_piece(v->records, border_of(m, v, block), CONTINUING, zone);
    }
}

static void append_later(uh_metadata *m, visitor *v, const uh_track *track, const uh_zone *zone)
{
    const uh_block *end = track->blocks + track->block_count;
    for (const uh_block *block = v->block + 1; block < end; block++) {
        const border *b = has_arguments(block) ? border_of(m, v, block) : nullptr;
        append_piece(v->records, b, RESUMED, zone);
        if (ends_or_begins_in(b, zone))
            break;
    }
}

/* ---- Visits ---- */

static bool may_be_clipped(const visitor *v, uh_window window)
{
    return v->block->begin_ns < window.from_ns || v->block->end_ns >= window.to_ns ||
           (v->walk->zones[0].flags & UH_ZONE_CLIPPED);
}

static void find_twins(visitor *v, uh_window window)
{
    const uh_walk *whole = v->own.walk;
    for (uint32_t i = 0; i < whole->zone_count && v->twins->len < v->walk->zone_count; i++) {
        const uh_zone *zone = &whole->zones[i];
        const uh_zone *clipped = &v->walk->zones[v->twins->len];
        if (uh_max(zone->start_ns, window.from_ns) == clipped->start_ns &&
            uh_min(zone->end_ns, window.to_ns) == clipped->end_ns)
            g_array_append_val(v->twins, i);
    }
}

/* Clipping drops notes and moves starts, so a block that it has touched is read again. */
static bool get_ready(uh_metadata *m, visitor *v)
{
    g_array_set_size(v->twins, 0);
    if (!may_be_clipped(v, m->selection->window))
        chain(&v->own, v->walk);
    else if (read_and_chain(&v->own, m->selection->trace, v->block))
        find_twins(v, m->selection->window);
    else
        return false;
    if (has_arguments(v->block) && !known_border(m, v->block))
        learn_border(m, v, v->block, &v->own);
    v->is_ready = true;
    return true;
}

uh_span uh_metadata_of(uh_metadata *metadata, unsigned worker, size_t zone)
{
    visitor *v = metadata->visitors[worker];
    if (!metadata->tracks[v->block->track] || (!v->is_ready && !get_ready(metadata, v)))
        return (uh_span){};
    if (v->twins->len > 0)
        zone = g_array_index(v->twins, uint32_t, zone);

    const uh_track *track = uh_track_at(metadata->selection->trace, v->block->track);
    const uh_zone *whole = &v->own.walk->zones[zone];
    g_byte_array_set_size(v->records, 0);
    if (whole->flags & UH_ZONE_RESUMED)
        append_earlier(metadata, v, track, whole);
    append_notes(v->records, &v->own, zone);
    if (whole->flags & UH_ZONE_ELSEWHERE)
        append_later(metadata, v, track, whole);
    return uh_span_of(v->records);
}

void uh_metadata_limit(uh_metadata *metadata, size_t blocks)
{
    metadata->reach = blocks;
}

bool uh_metadata_is_partial(const uh_metadata *metadata, unsigned worker)
{
    return metadata->visitors[worker]->is_partial;
}

void uh_metadata_visit(uh_metadata *metadata, unsigned worker, size_t index, const uh_walk *walk)
{
    visitor *v = metadata->visitors[worker];
    v->block = uh_selected_block(metadata->selection, index);
    v->walk = walk;
    v->is_ready = false;
}

uh_metadata *uh_metadata_new(const uh_selection *selection)
{
    uh_metadata *m = g_new0(uh_metadata, 1);
    m->selection = selection;
    m->reach = SIZE_MAX;
    m->tracks = g_new0(bool, selection->trace->tracks->len);
    for (guint id = 0; id < selection->trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(selection->trace, id);
        for (size_t i = 0; i < track->block_count && !m->tracks[id]; i++)
            m->tracks[id] = has_arguments(&track->blocks[i]);
    }
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++) {
        m->visitors[worker] = g_new(visitor, 1);
        *m->visitors[worker] = (visitor){.own = chained_new(),
                                         .twins = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                         .other = chained_new(),
                                         .records = g_byte_array_new()};
    }
    pthread_mutex_init(&m->lock, nullptr);
    m->borders = g_hash_table_new_full(nullptr, nullptr, nullptr, border_free);
    return m;
}

void uh_metadata_free(uh_metadata *metadata)
{
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++) {
        visitor *v = metadata->visitors[worker];
        chained_free(&v->own);
        chained_free(&v->other);
        g_array_unref(v->twins);
        g_clear_pointer(&v->spare, border_free);
        g_byte_array_unref(v->records);
        g_free(v);
    }
    pthread_mutex_destroy(&metadata->lock);
    g_hash_table_unref(metadata->borders);
    g_free(metadata->tracks);
    g_free(metadata);
}
