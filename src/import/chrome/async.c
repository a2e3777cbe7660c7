#include "import/chrome/async.h"

enum {
    MOST_OPEN = 1 << 16,
    MOST_IN_A_TREE = 1 << 10, /* as an end looks through them for its name */
    LANES_PER_WORD = 64,
};

/* The lanes for the trees of one process whose roots have one name. */
typedef struct family {
    uint64_t key;
    GArray *tracks; /* uint32_t, by lane */
    GArray *taken;  /* uint64_t: a bit for each lane */
} family;

typedef struct tree {
    uint64_t key;
    family *family;
    uint32_t lane;
    GArray *names;   /* uint32_t: of its open spans, outermost first */
    bool in_step;    /* a step is open inside those */
    uh_item turning; /* its latest beginning or step */
} tree;

typedef struct placing {
    uh_catalog *catalog;
    uh_batch edges;
    uh_batch moments;
    GHashTable *families;
    GHashTable *trees; /* those that are open */
    uint32_t open_spans;
    int64_t *unseen_begins; /* by name */
    int64_t *too_many;      /* likewise */
} placing;

static void free_family(gpointer data)
{
    family *f = data;
    g_array_unref(f->tracks);
    g_array_unref(f->taken);
    g_free(f);
}

static void free_tree(gpointer data)
{
    g_array_unref(((tree *)data)->names);
    g_free(data);
}

static family *family_of(placing *p, uint32_t thread, uint32_t name)
{
    uint64_t key = (uint64_t)uh_catalog_process(p->catalog, thread) * (UH_MAX_ID + 1) + name;
    family *f = g_hash_table_lookup(p->families, &key);
    if (!f) {
        f = g_new(family, 1);
        *f = (family){key, g_array_new(false, false, sizeof(uint32_t)),
                      g_array_new(false, true, sizeof(uint64_t))};
        g_hash_table_add(p->families, f);
    }
    return f;
}

static void flip_lane(family *f, uint32_t lane)
{
    g_array_index(f->taken, uint64_t, lane / LANES_PER_WORD) ^= UINT64_C(1)
                                                                << lane % LANES_PER_WORD;
}

static uint32_t first_free_lane(family *f)
{
    uint32_t word = 0;
    while (word < f->taken->len && g_array_index(f->taken, uint64_t, word) == UINT64_MAX)
        word++;
    if (word == f->taken->len)
        g_array_set_size(f->taken, word + 1);
    return word * LANES_PER_WORD +
           (uint32_t)__builtin_ctzll(~g_array_index(f->taken, uint64_t, word));
}

static tree *plant(placing *p, uh_async_head head, uint32_t name, GError **error)
{
    family *f = family_of(p, head.thread, name);
    uint32_t lane = first_free_lane(f);
    if (lane == f->tracks->len) {
        uint32_t owner = lane > 0 ? g_array_index(f->tracks, uint32_t, 0) : 0;
        uint32_t track = uh_catalog_add_async(p->catalog, head.thread, name, owner, error);
        if (!track)
            return nullptr;
        g_array_append_val(f->tracks, track);
    }
    flip_lane(f, lane);
    tree *t = g_new(tree, 1);
    *t = (tree){head.tree, f, lane, .names = g_array_new(false, false, sizeof(uint32_t))};
    g_hash_table_add(p->trees, t);
    return t;
}

static uint32_t track_of(const tree *t)
{
    return g_array_index(t->family->tracks, uint32_t, t->lane);
}

/* One event may make several edges. Its order is an offset in the file, so the next few are free.
 */
static void add_edge(placing *p, const tree *t, uh_item *event, uh_item_kind kind, uint32_t site,
                     uh_span notes)
{
    uh_item edge = {event->start_ns, event->end_ns, event->order++, track_of(t), site, kind, 0};
    uh_batch_add(&p->edges, edge, notes);
}

static void end_step(placing *p, tree *t, uh_item *event)
{
    if (t->in_step)
        add_edge(p, t, event, UH_ITEM_NAMED_END, UH_EMPTY_TEXT, (uh_span){});
    t->in_step = false;
}

static bool begin_span(placing *p, tree *t, uh_async_head head, uh_item event, uh_span notes,
                       GError **error)
{
    uint32_t name = uh_catalog_site_name(p->catalog, event.site);
    if (p->open_spans == MOST_OPEN || (t && t->names->len == MOST_IN_A_TREE)) {
        p->too_many[name]++;
        return true;
    }
    if (!t && !(t = plant(p, head, name, error)))
        return false;
    end_step(p, t, &event);
    add_edge(p, t, &event, UH_ITEM_BEGIN, event.site, notes);
    g_array_append_val(t->names, name);
    t->turning = event;
    p->open_spans++;
    return true;
}

static void end_span(placing *p, tree *t, uh_item event, uh_span notes)
{
    uint32_t name = event.site;
    guint depth = t ? t->names->len : 0;
    while (depth > 0 && name != UH_EMPTY_TEXT &&
           g_array_index(t->names, uint32_t, depth - 1) != name)
        depth--;
    if (depth == 0) {
        p->unseen_begins[name]++;
        return;
    }
    end_step(p, t, &event);
    add_edge(p, t, &event, UH_ITEM_NAMED_END, name, notes);
    g_array_remove_index(t->names, depth - 1);
    t->turning = event;
    p->open_spans--;
    if (t->names->len == 0) {
        flip_lane(t->family, t->lane);
        g_hash_table_remove(p->trees, t);
    }
}

/* A `T` names the part of its span that follows it, and a `p` the part that went before. */
static void take_step(placing *p, tree *t, int32_t phase, uh_item event, uh_span notes)
{
    if (!t) {
        p->unseen_begins[uh_catalog_site_name(p->catalog, event.site)]++;
        return;
    }
    if (phase == 'p') {
        add_edge(p, t, &t->turning, UH_ITEM_BEGIN, event.site, notes);
        add_edge(p, t, &event, UH_ITEM_NAMED_END, UH_EMPTY_TEXT, (uh_span){});
    }
    end_step(p, t, &event);
    if (phase == 'T')
        add_edge(p, t, &event, UH_ITEM_BEGIN, event.site, notes);
    t->in_step = phase == 'T';
    t->turning = event;
}

static bool take_event(void *context, const uh_item *item, uh_span notes, GError **error)
{
    placing *p = context;
    uh_async_head head;
    memcpy(&head, notes.data, sizeof head);
    notes = (uh_span){notes.data + sizeof head, notes.size - sizeof head};
    tree *t = g_hash_table_lookup(p->trees, &head.tree);
    uh_item event = *item;

    switch (head.phase) {
    case 'b':
    case 'S':
        if (!begin_span(p, t, head, event, notes, error))
            return false;
        break;
    case 'e':
    case 'F':
        end_span(p, t, event, notes);
        break;
    case 'n':
        event.track = t ? track_of(t) : head.thread;
        uh_batch_add(&p->moments, event, notes);
        break;
    default:
        take_step(p, t, head.phase, event, notes);
    }
    return uh_batch_spill_if_full(&p->edges, error) && uh_batch_spill_if_full(&p->moments, error);
}

bool uh_place_async(const uh_chrome_sink *sink, const uh_stage *stage, GError **error)
{
    uint32_t names = uh_catalog_text_count(sink->catalog);
    g_autofree int64_t *unseen_begins = g_new0(int64_t, names + 1);
    g_autofree int64_t *too_many = g_new0(int64_t, names + 1);
    g_autoptr(GHashTable) families =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, free_family, nullptr);
    g_autoptr(GHashTable) trees =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, free_tree, nullptr);
    placing p = {
        .catalog = sink->catalog,
        .edges = {.sorter = sink->edges},
        .moments = {.sorter = sink->zones},
        .families = families,
        .trees = trees,
        .unseen_begins = unseen_begins,
        .too_many = too_many,
    };
    bool placed = uh_sorter_drain(sink->async, take_event, &p, stage, error) &&
                  uh_batch_spill(&p.edges, error) && uh_batch_spill(&p.moments, error) &&
                  uh_catalog_tally(p.catalog, UH_TALLY_UNSEEN_BEGIN, unseen_begins, names, error) &&
                  uh_catalog_tally(p.catalog, UH_TALLY_TOO_MANY_OPEN, too_many, names, error);
    uh_batch_free(&p.edges);
    uh_batch_free(&p.moments);
    return placed;
}
