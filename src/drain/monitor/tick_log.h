/* The slow-tick log: which frames it takes, and their entries. Under UH_LOCK_MONITOR. */
#ifndef UH_DRAIN_MONITOR_TICK_LOG_H
#define UH_DRAIN_MONITOR_TICK_LOG_H

#include "drain/monitor/meter.h"

typedef struct uh_logged_frame {
    uh_kept_frame frame;
    bool outermost;
    size_t first_zone; /* its tree is the meter's zones from this on */
    int64_t left_out;  /* zones that the tree lacks */
} uh_logged_frame;

int64_t uh_min_duration_ns(const uh_monitor *board);

/* Queues an entry for a frame, if the settings ask for one. The sheet has the frame's sums already,
 * but has not counted it. */
void uh_log_consider(const uh_meter *meter, uh_logged_frame logged);

#endif
