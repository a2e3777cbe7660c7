#include "drain/host.h"
#include "drain/monitor/meter.h"

#include <errno.h>

uh_monitor *uh_monitor_new(uh_settings *settings, uh_monitor_options options)
{
    uh_monitor *monitor = uh_allocate(sizeof *monitor);
    if (!monitor)
        return NULL;
    monitor->options = options;
    monitor->settings = settings;
    for (uh_setting_kind kind = UH_SETTING_LOG_OVER_BUDGET; kind < UH_SETTING_KINDS; kind++)
        monitor->slots[kind] = uh_setting_slot(settings, kind, (uh_span){0});
    return monitor;
}

void uh_monitor_configure(uh_monitor *monitor, uh_monitor_options options)
{
    monitor->options = options;
}

void uh_monitor_free(uh_monitor *monitor)
{
    if (monitor)
        uh_board_clear(monitor);
    uh_free(monitor);
}

uh_log_entry *uh_monitor_take_entry(uh_monitor *monitor)
{
    if (monitor->entry_count == 0)
        return NULL;
    uh_log_entry *entry = monitor->entries[monitor->first_entry];
    monitor->first_entry = (monitor->first_entry + 1) % UH_WAITING_ENTRIES;
    monitor->entry_count--;
    return entry;
}

static void fail(void *self, int error)
{
    uh_monitor *monitor = self;
    if (!monitor->error)
        monitor->error = error;
}

static int error_of(const void *self)
{
    return ((const uh_monitor *)self)->error;
}

static void define(void *self, const uh_record *record)
{
    uh_monitor *monitor = self;
    if (record->kind == UH_RECORD_TRACE) {
        monitor->origin_ns = record->trace.monotonic_ns;
    } else if (record->kind == UH_RECORD_TRACK) {
        uint64_t meter = uh_table_get(&monitor->meters, (uint64_t)record->track.id);
        if (meter)
            uh_meter_rename((uh_meter *)(uintptr_t)meter, record->track.name);
    } else if (record->kind == UH_RECORD_SITE || record->kind == UH_RECORD_HEAP) {
        uh_lock(UH_LOCK_MONITOR);
        if (record->kind == UH_RECORD_HEAP
                ? !uh_board_set_heap(monitor, &record->heap)
                : !uh_board_set_name(monitor, (uint32_t)record->site.id, record->site.name))
            fail(monitor, ENOMEM);
        uh_unlock(UH_LOCK_MONITOR);
    }
}

static void *open_track(void *self, uint32_t id, uint32_t unit_ns)
{
    uh_monitor *monitor = self;
    uint64_t *place = uh_table_place(&monitor->meters, id);
    uh_meter *meter = place ? uh_meter_new(monitor, id, unit_ns) : NULL;
    if (meter)
        *place = (uintptr_t)meter;
    else
        fail(monitor, ENOMEM);
    return meter;
}

/* Meters post all that there is as they are flushed or closed. */
static void flush(void *self)
{
    (void)self;
}

static void finish(void *self, struct uh_finish_record record)
{
    (void)self;
    (void)record;
}

uh_receiver uh_monitor_receiver(uh_monitor *monitor)
{
    static const uh_receiver_methods methods = {define,
                                                flush,
                                                finish,
                                                fail,
                                                error_of,
                                                open_track,
                                                uh_meter_add_edges,
                                                uh_meter_begin,
                                                uh_meter_end,
                                                uh_meter_note,
                                                uh_meter_flush,
                                                uh_meter_close};
    return (uh_receiver){&methods, monitor, NULL};
}
