/* The monitor: a drain's receiver that keeps a program's own figures, and its slow-tick log.
 *
 * Its receiver is for the drain's thread. Whoever calls the other functions on a monitor that is in
 * use holds UH_LOCK_MONITOR. */
#ifndef UH_DRAIN_MONITOR_MONITOR_H
#define UH_DRAIN_MONITOR_MONITOR_H

#include "drain/receiver.h"
#include "format/settings.h"
#include "unhitch/figures.h"

enum {
    UH_WAITING_ENTRIES = 256 /* of the log; further ones are passed over */
};

typedef struct uh_monitor uh_monitor;

typedef struct uh_monitor_options {
    size_t kept_zones; /* for each thread */
    bool logs;
} uh_monitor_options;

/* The settings must outlive it. NULL if memory runs out. */
uh_monitor *uh_monitor_new(uh_settings *settings, uh_monitor_options options);
void uh_monitor_configure(uh_monitor *monitor, uh_monitor_options options);
uh_receiver uh_monitor_receiver(uh_monitor *monitor);

/* After its drain has finished. NULL is allowed. */
void uh_monitor_free(uh_monitor *monitor);

/* The oldest entry of the log that has not been taken, without its text, or NULL. The caller frees
 * it with uh_free; its names of timers stay the monitor's. */
uh_log_entry *uh_monitor_take_entry(uh_monitor *monitor);

/* As the functions of unhitch/figures.h. Zones are taken if `lost` is not NULL. */
size_t uh_monitor_timers(uh_monitor *monitor, uh_timer_spread *timers, size_t capacity);
size_t uh_monitor_frames(uh_monitor *monitor, const char *thread, uh_past_frame *frames,
                         size_t capacity);
size_t uh_monitor_zones(uh_monitor *monitor, const char *thread, uh_past_zone *zones,
                        size_t capacity, int64_t *lost);

#endif
