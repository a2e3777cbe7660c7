/* The worker that feeds the monitor. */
#include "drain/host.h"
#include "recorder/outputs.h"
#include "recorder/process.h"
#include "recorder/tap.h"

enum {
    LAG_NS = 8000000
};

static struct {
    uh_monitor_options options;
    uh_monitor *monitor; /* others read it under UH_LOCK_MONITOR */
    uh_tap tap;
} output;

void uh_monitor_worker_configure(uh_monitor_options options)
{
    uh_lock(UH_LOCK_MONITOR);
    output.options = options;
    if (output.monitor)
        uh_monitor_configure(output.monitor, options);
    uh_unlock(UH_LOCK_MONITOR);
}

uh_monitor *uh_current_monitor(void)
{
    return output.monitor;
}

/* Returns the one that there was. */
static uh_monitor *publish(uh_monitor *monitor)
{
    uh_lock(UH_LOCK_MONITOR);
    uh_monitor *old = output.monitor;
    output.monitor = monitor;
    uh_unlock(UH_LOCK_MONITOR);
    return old;
}

void uh_release_monitor(void)
{
    uh_monitor_free(publish(NULL));
}

void uh_abandon_monitor(void)
{
    output.monitor = NULL;
}

static uh_result complain(void)
{
    return uh_worker_report(&uh_monitor_worker, UH_NO_RESOURCES,
                            "there is no memory for figures or the log");
}

static uh_result begin(void)
{
    uh_monitor *monitor = uh_monitor_new(&uh_process.ring->settings, output.options);
    output.tap = (uh_tap){0};
    if (!monitor || !uh_tap_open(&output.tap, uh_monitor_receiver(monitor), LAG_NS, false)) {
        uh_monitor_free(monitor);
        return complain();
    }
    publish(monitor);
    return UH_OK;
}

static void end(void)
{
    if (uh_tap_close(&output.tap))
        complain();
}

static int64_t step(void)
{
    uh_receiver receiver = uh_monitor_receiver(output.monitor);
    if (receiver.methods->error(receiver.self))
        end();
    return output.tap.drain ? uh_drain_poll(output.tap.drain) : UH_WORKER_IDLE_NS;
}

static void flush(void)
{
    if (output.tap.drain)
        uh_drain_flush(output.tap.drain);
}

uh_worker uh_monitor_worker = {.steps = {begin, step, flush, end}};
