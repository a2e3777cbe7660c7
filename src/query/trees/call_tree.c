/* Each worker counts literal stacks in a table of its own, which needs no lock. It adds that to the
 * answer whenever it is full, so only the answer's own size is limited, and not the trace's. */
#include "query/trees/call_tree.h"

#include "query/units.h"
#include "reader/scan.h"

#include <stdatomic.h>

enum {
    WORKER_PATHS = 1000000, /* for all workers together */
    CACHE_LINE = 64,
};

typedef struct worker_state {
    alignas(CACHE_LINE) uh_call_table stacks;
    uint32_t *parent_at; /* by depth: the stack that a zone there would go on from */
    uint32_t *stack_of;  /* by zone of the block at hand */
    size_t capacity;     /* of both */
    uh_spenders spenders;
} worker_state;

/* What the report keeps. */
typedef struct call_tree {
    uh_timers timers;
    uh_call_table table;
} call_tree;

typedef struct gathering {
    worker_state states[UH_MAX_WORKERS];
    unsigned workers;
    uh_call_view view;
    atomic_bool too_large; /* relaxed: it only spares work, until the threads are joined */

    pthread_mutex_t lock; /* for the rest */
    call_tree *tree;
    int64_t profiler_ns;
} gathering;

/* Finding and counting are two loops, so that neither waits on the other's misses of the cache. */
static void count_zones(worker_state *state, const uh_walk *walk)
{
    const uh_zone *zones = walk->zones;
    size_t count = walk->zone_count;
    if (state->capacity <= count) {
        state->capacity = count + 1;
        state->parent_at = g_renew(uint32_t, state->parent_at, state->capacity);
        state->stack_of = g_renew(uint32_t, state->stack_of, state->capacity);
    }
    uh_paths *paths = &state->stacks.paths;
    uint32_t *parent_at = state->parent_at;
    uint32_t *stack_of = state->stack_of;
    parent_at[0] = 0;
    for (size_t i = 0; i < count; i++) {
        size_t depth = zones[i].depth;
        stack_of[i] = uh_path_at_depth(paths, depth, parent_at[depth], zones[i].site);
        parent_at[depth + 1] = stack_of[i];
    }

    uh_calls *calls = uh_call_table_calls(&state->stacks);
    for (size_t i = 0; i < count; i++) {
        if (!(zones[i].flags & UH_ZONE_ELSEWHERE))
            uh_add_calls(&calls[stack_of[i]],
                         (uh_calls){1, zones[i].end_ns - zones[i].start_ns, zones[i].self_ns});
    }
}

static void count_allocations(worker_state *state, uh_heap_choice heaps, const uh_walk *walk)
{
    uh_find_spenders(&state->spenders, heaps, walk);
    for (size_t i = 0; i < state->spenders.count; i++) {
        const uh_spender *spender = &state->spenders.all[i];
        uh_accounts_add(&state->stacks.accounts, state->stack_of[spender->zone], spender->heap,
                        spender->spending);
    }
}

/* Adds a worker's stacks to `sum`, and empties them. */
static void hand_over(gathering *g, uh_call_table *stacks, uh_call_table *sum, uh_call_view view)
{
    const uh_timers *timers = &g->tree->timers;
    pthread_mutex_lock(&g->lock);
    for (size_t stack = 1; stack < stacks->paths.count; stack++) {
        if (timers->sites[stacks->paths.all[stack].timer]->kind == UH_SITE_PROFILER)
            g->profiler_ns = uh_add_capped(g->profiler_ns, stacks->calls[stack].inclusive_ns);
    }
    if (!uh_call_table_add(sum, stacks, view))
        atomic_store_explicit(&g->too_large, true, memory_order_relaxed);
    pthread_mutex_unlock(&g->lock);
    uh_call_table_free(stacks);
    *stacks = uh_call_table_new(timers);
}

static void add_block(void *context, unsigned worker, size_t index [[maybe_unused]],
                      const uh_walk *walk)
{
    gathering *g = context;
    worker_state *state = &g->states[worker];
    if (atomic_load_explicit(&g->too_large, memory_order_relaxed))
        return;
    count_zones(state, walk);
    count_allocations(state, g->view.heaps, walk);
    if (state->stacks.paths.count > WORKER_PATHS / g->workers)
        hand_over(g, &state->stacks, &g->tree->table, g->view);
}

static void gather(gathering *g, const uh_question *question)
{
    for (unsigned worker = 0; worker < g->workers; worker++)
        g->states[worker].stacks = uh_call_table_new(&g->tree->timers);
    uh_selection selection =
        uh_select(question->trace, question->request->window, question->tracks);
    uh_scan(&selection, 1, g->workers, add_block, g);
    uh_selection_free(&selection);

    /* The workers have mostly met the same stacks, which need to go through the view only once. */
    uh_call_table *first = &g->states[0].stacks;
    for (unsigned worker = 1; worker < g->workers; worker++)
        hand_over(g, &g->states[worker].stacks, first, (uh_call_view){});
    hand_over(g, first, &g->tree->table, g->view);
    for (unsigned worker = 0; worker < g->workers; worker++) {
        uh_call_table_free(&g->states[worker].stacks);
        g_free(g->states[worker].parent_at);
        g_free(g->states[worker].stack_of);
        uh_spenders_free(&g->states[worker].spenders);
    }
}

static void free_tree(gpointer data)
{
    call_tree *tree = data;
    uh_call_table_free(&tree->table);
    uh_timers_free(&tree->timers);
    g_free(tree);
}

static void refuse(const uh_call_table *table, uh_call_view view, GError **error)
{
    g_autofree char *cause =
        uh_call_table_is_overfull(table)
            ? g_strdup_printf("there are more than %s distinct call paths",
                              uh_show_count(UH_MAX_CALL_PATHS).text)
            : g_strdup_printf("the stacks that call '%s' are too many and too deep", view.timer);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                "%s; take fewer with --from, --to or --thread", cause);
}

const uh_call_table *uh_gather_call_tree(const uh_question *question, uh_call_view view,
                                         GError **error)
{
    call_tree *tree = uh_report_keep(question->report, g_new(call_tree, 1), free_tree);
    tree->timers = uh_timers_new(question->trace, false);
    tree->table = uh_call_table_new(&tree->timers);
    tree->table.weight = view.weight;

    gathering g = {.workers = uh_worker_count(),
                   .view = view,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .tree = tree};
    gather(&g, question);
    if (g.too_large) {
        refuse(&tree->table, view, error);
        return nullptr;
    }
    if (g.profiler_ns > 0)
        uh_warn_of_profiler_time(question->report, g.profiler_ns);
    return &tree->table;
}
