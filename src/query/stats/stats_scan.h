/* The scan behind `stats`: the figures of every timer. */
#ifndef UH_QUERY_STATS_STATS_SCAN_H
#define UH_QUERY_STATS_STATS_SCAN_H

#include "query/query.h"
#include "query/stats/timer_outlays.h"

typedef struct uh_measure {
    int64_t total_ns;
    int64_t min_ns;
    int64_t max_ns;
    int64_t mean_ns;
    int64_t median_ns;
} uh_measure;

typedef struct uh_timer_figures {
    int64_t count;
    int64_t open;
    uh_measure inclusive;
    uh_measure exclusive;
} uh_timer_figures;

/* By timer. The caller frees them. Each walk is also added to `outlays`, unless that is NULL. */
uh_timer_figures *uh_measure_timers(const uh_question *question, const uh_timers *timers,
                                    uh_timer_outlays *outlays);

#endif
