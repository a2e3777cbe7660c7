#include "reader/stack_table.h"

#include "format/table.h"
#include "reader/heap_blocks.h"

#define UNKNOWN_FUNCTION "??"

enum {
    MOST_INLINED = 255 /* frames of one location; the innermost are kept */
};

/* One of a location's frames, in a list that runs outward. */
typedef struct inlined {
    uint32_t frame;
    uint32_t outer; /* 0 ends the list */
} inlined;

typedef struct node {
    uint32_t parent;
    uint32_t location;
    uint32_t frame; /* of its zone, if it has no location */
} node;

/* A location's frames may come after the nodes that use it, so the tree is made at the end. */
typedef struct loading {
    const uh_trace *trace;
    uh_stack_table table;
    uh_table frame_numbers; /* by hash */
    GArray *innermost;      /* uint32_t, by location: an index in `inlined` */
    GArray *inlined;
    GArray *nodes; /* by id */
    GString *text;
} loading;

/* With entry 0 in it. */
static GArray *new_array(size_t item_size)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, (guint)item_size), 1);
}

static void *entry(GArray *array, int64_t id, size_t item_size)
{
    if (id >= array->len)
        g_array_set_size(array, (guint)id + 1);
    return array->data + (size_t)id * item_size;
}

static const char *intern(const loading *l, uh_span bytes)
{
    uh_append_valid(g_string_truncate(l->text, 0), bytes);
    return g_string_chunk_insert_const(l->table.texts, l->text->str);
}

/* Takes the table's own texts. */
static uint32_t frame_number(loading *l, const char *function, const char *file, int64_t line)
{
    uint64_t hash = uh_mix(uh_mix(uh_mix((uintptr_t)function) ^ (uintptr_t)file) ^ (uint64_t)line);
    uint64_t *number = uh_table_place(&l->frame_numbers, hash | 1);
    if (!number)
        return 0;
    if (*number == 0) {
        g_array_append_vals(l->table.frames, &(uh_source_site){function, file, .line = line}, 1);
        *number = l->table.frames->len;
    }
    return (uint32_t)*number - 1;
}

static void add_frame(loading *l, const struct uh_frame_record *record)
{
    uh_span function = record->function.size ? record->function : uh_text(UNKNOWN_FUNCTION);
    uh_span file = record->file.size ? record->file : record->module;
    uint32_t *innermost = entry(l->innermost, record->location, sizeof *innermost);
    inlined frame = {frame_number(l, intern(l, function), intern(l, file), uh_max(record->line, 0)),
                     *innermost};
    *innermost = l->inlined->len;
    g_array_append_val(l->inlined, frame);
}

static uint32_t known(int64_t id, const GArray *defined)
{
    return id > 0 && id < defined->len ? (uint32_t)id : 0;
}

static uint32_t frame_of_zone(loading *l, int64_t id)
{
    const uh_source_site *site = uh_site_at(l->trace, known(id, l->trace->sites));
    return frame_number(l, g_string_chunk_insert_const(l->table.texts, site->name),
                        g_string_chunk_insert_const(l->table.texts, site->file),
                        uh_max(site->line, 0));
}

static void take(void *context, const uh_record *record)
{
    loading *l = context;
    if (record->kind == UH_RECORD_FRAME) {
        add_frame(l, &record->frame);
    } else if (record->kind == UH_RECORD_NODE) {
        const struct uh_node_record *n = &record->node;
        *(node *)entry(l->nodes, n->id, sizeof(node)) =
            (node){n->parent < n->id ? (uint32_t)n->parent : 0, (uint32_t)n->location,
                   n->location ? 0 : frame_of_zone(l, n->site)};
    } else {
        const struct uh_origin_record *o = &record->origin;
        *(uh_origin *)entry(l->table.origins, o->id, sizeof(uh_origin)) =
            (uh_origin){known(o->heap, l->trace->heaps), known(o->track, l->trace->tracks),
                        (uint32_t)o->stack, (uint32_t)o->zones};
    }
}

/* A location of which nothing is known adds no frame. */
static uint32_t extend(const loading *l, uint32_t stack, const node *n)
{
    uint32_t frames[MOST_INLINED];
    size_t count = 0;
    if (n->location == 0)
        frames[count++] = n->frame;
    uint32_t at = g_array_index(l->innermost, uint32_t, known(n->location, l->innermost));
    for (; at && count < MOST_INLINED; at = g_array_index(l->inlined, inlined, at).outer)
        frames[count++] = g_array_index(l->inlined, inlined, at).frame;

    GArray *stacks = l->table.stacks;
    while (count > 0 && stacks->len < UH_MAX_STACK_ID) {
        g_array_append_vals(stacks, &(uh_stack){stack, frames[--count]}, 1);
        stack = stacks->len - 1;
    }
    return stack;
}

static void grow_tree(const loading *l)
{
    g_autofree uint32_t *stack_of = g_new0(uint32_t, l->nodes->len);
    for (guint id = 1; id < l->nodes->len; id++) {
        const node *n = &g_array_index(l->nodes, node, id);
        stack_of[id] = extend(l, stack_of[n->parent], n);
    }
    for (guint id = 1; id < l->table.origins->len; id++) {
        uh_origin *origin = uh_origin_at(&l->table, id);
        origin->stack = stack_of[known(origin->stack, l->nodes)];
        origin->zones = stack_of[known(origin->zones, l->nodes)];
    }
}

uh_stack_table uh_stack_table_load(uh_trace *trace)
{
    g_autoptr(GArray) innermost = new_array(sizeof(uint32_t));
    g_autoptr(GArray) lists = new_array(sizeof(inlined));
    g_autoptr(GArray) nodes = new_array(sizeof(node));
    g_autoptr(GString) text = g_string_new(nullptr);
    uh_stack_table table = {g_array_new(FALSE, FALSE, sizeof(uh_source_site)),
                            new_array(sizeof(uh_stack)), new_array(sizeof(uh_origin)),
                            g_string_chunk_new(1 << 16)};
    loading l = {trace, table, {}, innermost, lists, nodes, text};
    frame_number(&l, intern(&l, uh_text(UNKNOWN_FUNCTION)), intern(&l, uh_text("")), 0);
    uh_read_stack_records(trace, take, &l);
    grow_tree(&l);
    uh_table_clear(&l.frame_numbers);
    return table;
}

void uh_stack_table_free(uh_stack_table *table)
{
    g_array_unref(table->frames);
    g_array_unref(table->stacks);
    g_array_unref(table->origins);
    g_string_chunk_free(table->texts);
}
