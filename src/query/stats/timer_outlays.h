/* What each timer allocated, gathered from the walks of a scan. */
#ifndef UH_QUERY_STATS_TIMER_OUTLAYS_H
#define UH_QUERY_STATS_TIMER_OUTLAYS_H

#include "query/allocated/accounts.h"
#include "query/timers.h"

typedef struct uh_timer_outlays uh_timer_outlays;

/* The timers must outlive it. */
uh_timer_outlays *uh_timer_outlays_new(const uh_timers *timers, uh_heap_choice heaps);

/* Each worker may call it at the same time as the others. */
void uh_timer_outlays_add(uh_timer_outlays *outlays, unsigned worker, const uh_walk *walk);

/* Frees them, and gives the caller accounts by timer. */
uh_accounts uh_timer_outlays_finish(uh_timer_outlays *outlays);

#endif
