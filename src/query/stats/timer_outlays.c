#include "query/stats/timer_outlays.h"

#include "query/stats/medians.h"

typedef struct worker_state {
    alignas(UH_CACHE_LINE) uh_spenders spenders;
    uh_accounts accounts;
    uint64_t seen;        /* spenders, in all walks before the one at hand */
    uint64_t *outer_ends; /* by timer: where its latest outermost spender ends, in that count */
} worker_state;

struct uh_timer_outlays {
    worker_state states[UH_MAX_WORKERS];
    const uh_timers *timers;
    uh_heap_choice heaps;
};

uh_timer_outlays *uh_timer_outlays_new(const uh_timers *timers, uh_heap_choice heaps)
{
    uh_timer_outlays *outlays = g_aligned_alloc0(1, sizeof *outlays, UH_CACHE_LINE);
    outlays->timers = timers;
    outlays->heaps = heaps;
    return outlays;
}

void uh_timer_outlays_add(uh_timer_outlays *outlays, unsigned worker, const uh_walk *walk)
{
    worker_state *state = &outlays->states[worker];
    uh_find_spenders(&state->spenders, outlays->heaps, walk);
    if (state->spenders.count > 0 && !state->outer_ends)
        state->outer_ends = g_new0(uint64_t, outlays->timers->count);
    for (size_t i = 0; i < state->spenders.count; i++) {
        uh_spender spender = state->spenders.all[i];
        uint32_t timer = outlays->timers->of_site[walk->zones[spender.zone].site];
        if (state->seen + i < state->outer_ends[timer])
            spender.spending.inclusive = (uh_outlay){};
        else
            state->outer_ends[timer] = state->seen + spender.end;
        uh_accounts_add(&state->accounts, timer, spender.heap, spender.spending);
    }
    state->seen += state->spenders.count;
}

uh_accounts uh_timer_outlays_finish(uh_timer_outlays *outlays)
{
    uh_accounts accounts = {};
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++) {
        worker_state *state = &outlays->states[worker];
        uh_accounts_merge(&accounts, &state->accounts);
        uh_spenders_free(&state->spenders);
        g_free(state->outer_ends);
    }
    g_aligned_free(outlays);
    return accounts;
}
