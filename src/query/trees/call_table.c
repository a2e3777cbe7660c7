#include "query/trees/call_table.h"

/* Each instance of a timer is followed to its root, so the work is square in the depth of its
 * recursion. This many steps take some seconds, and allow for a depth of about 45,000. */
#define MAX_CALLER_STEPS 1000000000

#define LEFT_OUT UINT32_MAX

uh_call_table uh_call_table_new(const uh_timers *timers)
{
    return (uh_call_table){uh_paths_new(timers), g_new0(uh_calls, 1), .capacity = 1};
}

void uh_call_table_free(uh_call_table *table)
{
    uh_paths_free(&table->paths);
    g_free(table->calls);
    uh_accounts_free(&table->accounts);
}

uh_calls *uh_call_table_calls(uh_call_table *table)
{
    if (table->capacity >= table->paths.count)
        return table->calls;
    size_t capacity = table->paths.count + table->paths.count / 8;
    table->calls = g_renew(uh_calls, table->calls, capacity);
    memset(table->calls + table->capacity, 0, (capacity - table->capacity) * sizeof(uh_calls));
    table->capacity = capacity;
    return table->calls;
}

/* What is known of one of the stacks that are being added. */
typedef struct standing {
    uint32_t path;  /* in the sum, or LEFT_OUT */
    uint32_t level; /* the length of that */
    bool wanted;    /* it has figures, or leads to some */
    bool in_timer;  /* the view's timer is among its names */
} standing;

typedef struct addition {
    uh_call_table *sum;
    const uh_call_table *stacks;
    uh_call_view view;
    standing *standings; /* by stack */
} addition;

static const uh_source_site *site_of(const addition *a, uint32_t stack)
{
    return a->stacks->paths.timers->sites[a->stacks->paths.all[stack].timer];
}

static bool is_interlude(const addition *a, uint32_t stack)
{
    return uh_is_interlude(site_of(a, stack)->kind);
}

static bool is_timers(const addition *a, uint32_t stack)
{
    return site_of(a, stack)->name == a->view.timer;
}

/* How many callers there are to credit, of all the timer's instances together. */
static uint64_t caller_steps(const addition *a)
{
    const uh_paths *stacks = &a->stacks->paths;
    g_autofree uint32_t *lengths = g_new0(uint32_t, stacks->count);
    uint64_t steps = 0;
    for (uint32_t stack = 1; stack < stacks->count; stack++) {
        lengths[stack] = lengths[stacks->all[stack].parent] + 1;
        if (is_timers(a, stack))
            steps += MIN(lengths[stack], a->view.levels);
    }
    return steps;
}

/* A zone's notes may be in other blocks than its end, and so in another worker's stacks. */
static bool has_figures(const addition *a, uint32_t stack)
{
    return a->stacks->calls[stack].count > 0 || uh_first_account(&a->stacks->accounts, stack);
}

static void mark_wanted(addition *a)
{
    for (uint32_t stack = (uint32_t)a->stacks->paths.count; --stack > 0;) {
        standing *s = &a->standings[stack];
        s->wanted |= has_figures(a, stack) && !is_interlude(a, stack);
        a->standings[a->stacks->paths.all[stack].parent].wanted |= s->wanted;
    }
}

/* The figures of a stack, without the inclusive ones if those are counted further out. */
typedef struct share {
    uint32_t stack;
    bool is_inner;
} share;

/* Adds a share to the path that goes on from `parent` to a stack's last name. */
static inline uint32_t credit(addition *a, uint32_t parent, uint32_t stack, share s)
{
    uint32_t path = uh_deep_path_to(&a->sum->paths, parent, a->stacks->paths.all[stack].site);
    uh_calls calls = a->stacks->calls[s.stack];
    calls.inclusive_ns = s.is_inner ? 0 : calls.inclusive_ns;
    uh_add_calls(&uh_call_table_calls(a->sum)[path], calls);

    const uh_accounts *accounts = &a->stacks->accounts;
    for (const uh_account *account = uh_first_account(accounts, s.stack); account;
         account = uh_next_account(accounts, account)) {
        uh_spending spending = account->spending;
        spending.inclusive = s.is_inner ? (uh_outlay){} : spending.inclusive;
        if (!s.is_inner || spending.exclusive.count > 0 || spending.exclusive.bytes > 0)
            uh_accounts_add(&a->sum->accounts, path, account->heap, spending);
    }
    return path;
}

/* Gives a stack the path that follows its parent's, with which it starts out. */
static void descend(addition *a, uint32_t stack)
{
    standing *s = &a->standings[stack];
    if (s->path == LEFT_OUT || s->level++ == a->view.levels)
        s->path = LEFT_OUT;
    else
        s->path = credit(a, s->path, stack, (share){stack, false});
}

/* Credits an instance's calls to the timer itself and to its callers, up to `levels` in all. */
static void ascend(addition *a, share s, size_t levels)
{
    uint32_t path = 0;
    for (uint32_t stack = s.stack; stack != 0 && levels > 0;
         stack = a->stacks->paths.all[stack].parent) {
        if (is_interlude(a, stack))
            continue;
        path = credit(a, path, stack, s);
        levels--;
    }
}

static void add_stack(addition *a, uint32_t stack)
{
    standing *s = &a->standings[stack];
    bool is_timer = is_timers(a, stack);
    bool is_inner = is_timer && s->in_timer;
    s->in_timer |= is_timer;

    switch (a->view.direction) {
    case UH_CALLS_FROM_ROOTS:
        descend(a, stack);
        break;
    case UH_CALLS_FROM_TIMER:
        if (is_inner)
            ascend(a, (share){stack, true}, 1);
        if (s->in_timer)
            descend(a, stack);
        break;
    case UH_CALLS_TO_TIMER:
        if (is_timer && has_figures(a, stack))
            ascend(a, (share){stack, is_inner}, a->view.levels);
        break;
    }
}

bool uh_call_table_add(uh_call_table *sum, const uh_call_table *stacks, uh_call_view view)
{
    g_autofree standing *standings = g_new0(standing, stacks->paths.count);
    addition a = {sum, stacks, view, standings};
    a.view.levels = view.levels ? view.levels : SIZE_MAX;
    if (view.direction == UH_CALLS_TO_TIMER && caller_steps(&a) > MAX_CALLER_STEPS)
        return false;
    mark_wanted(&a);
    for (uint32_t stack = 1; stack < stacks->paths.count && !uh_call_table_is_overfull(sum);
         stack++) {
        if (!standings[stack].wanted)
            continue;
        standings[stack] = standings[stacks->paths.all[stack].parent];
        if (!is_interlude(&a, stack))
            add_stack(&a, stack);
    }
    return !uh_call_table_is_overfull(sum);
}
