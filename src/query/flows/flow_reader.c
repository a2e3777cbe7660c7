/* Of notes at one time, beginnings come first. So where an id is used again just as its last flow
 * ends, the new flow holds the old one until that time has passed. */
#include "query/flows/flow_reader.h"

#include "format/hash.h"

typedef struct open_flow {
    uh_flow_key key;
    uh_flow flow;
    uh_flow displaced; /* the one that had its key before; without steps if there is none */
    GList link;
} open_flow;

typedef struct reading {
    uh_flow_visit *visit;
    void *context;
    GHashTable *open; /* open_flow, which starts with its key */
    GQueue by_age;
    size_t open_steps;
    int64_t given_up;
} reading;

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

static void add_step(reading *r, uh_flow *flow, const uh_step *step)
{
    if (!flow->steps)
        flow->steps = g_array_sized_new(FALSE, FALSE, sizeof *step, 2);
    if (flow->step_count++ < UH_KEPT_STEPS) {
        g_array_append_vals(flow->steps, step, 1);
        r->open_steps++;
    } else {
        g_array_index(flow->steps, uh_step, UH_KEPT_STEPS - 1) = *step;
    }
}

static void take_step(void *context, const uh_step *step)
{
    reading *r = context;
    for (; r->open_steps >= UH_MOST_OPEN_STEPS; r->given_up++)
        close_flow(r, r->by_age.head->data);

    open_flow *open = g_hash_table_lookup(r->open, &step->key);
    if (!open) {
        open = g_new(open_flow, 1);
        *open = (open_flow){step->key, .link.data = open};
        g_hash_table_add(r->open, open);
        g_queue_push_tail_link(&r->by_age, &open->link);
    } else if (step->phase == UH_FLOW_BEGINS) {
        hand_over(r, &open->displaced);
        open->displaced = open->flow;
        open->flow = (uh_flow){};
    } else if (open->displaced.steps && step->time_ns == uh_first_step(&open->flow)->time_ns) {
        add_step(r, &open->displaced, step);
        if (step->phase == UH_FLOW_ENDS)
            hand_over(r, &open->displaced);
        return;
    }
    add_step(r, &open->flow, step);
    if (step->phase == UH_FLOW_ENDS)
        close_flow(r, open);
}

int64_t uh_read_flows(const uh_flow_scope *scope, uh_flow_visit *visit, void *context)
{
    g_autoptr(GHashTable) open = g_hash_table_new(hash_key, same_key);
    reading r = {visit, context, .open = open};
    uh_read_steps(scope, take_step, &r);
    while (r.by_age.head)
        close_flow(&r, r.by_age.head->data);
    return r.given_up;
}
