#include "recorder/engine.h"

#include "drain/host.h"
#include "recorder/control.h"
#include "recorder/events.h"
#include "recorder/labels.h"
#include "recorder/outputs.h"
#include "recorder/registry.h"
#include "recorder/thread.h"

/* It starts open, so that a zone in the earliest constructor still comes here and finds out. The
 * dynamic linker may bind this name to another copy's gate, which does no harm. */
uint64_t uh_gate_ = UH_GATE_CALL;

_Atomic(const uh_engine *) uh_known_leader;

static atomic_bool has_followers;

/* ---- This copy's engine ---- */

static void join(uint64_t *gate)
{
    if (!atomic_exchange(&has_followers, true))
        uh_os_pin_module();
    uh_process_add_gate(gate);
}

static void change_site(uh_site *site, uh_span name, uh_span file, uint32_t line)
{
    /* A forked child gets its ring here. */
    uh_recording_ring();
    uh_registry_change(uh_process.ring, site, name, file, line);
}

static void resume(void)
{
    int64_t since_ns = uh_process_resume();
    if (since_ns)
        uh_record_long(NULL, UH_PAYLOAD_RESUME,
                       (uh_span){(const uint8_t *)&since_ns, sizeof since_ns});
}

/* Many a signal handler calls exit, which waits for workers that need this lock. */
static uint64_t lock_figures(void)
{
    uint64_t signals = uh_os_hold_signals();
    uh_lock(UH_LOCK_MONITOR);
    return signals;
}

static void unlock_figures(uint64_t signals)
{
    uh_unlock(UH_LOCK_MONITOR);
    uh_os_restore_signals(signals);
}

static size_t timers(uh_timer_spread *out, size_t capacity)
{
    uint64_t signals = lock_figures();
    size_t count =
        uh_current_monitor() ? uh_monitor_timers(uh_current_monitor(), out, capacity) : 0;
    unlock_figures(signals);
    return count;
}

static size_t frames(const char *thread, uh_past_frame *out, size_t capacity)
{
    uint64_t signals = lock_figures();
    size_t count =
        uh_current_monitor() ? uh_monitor_frames(uh_current_monitor(), thread, out, capacity) : 0;
    unlock_figures(signals);
    return count;
}

static size_t zones(const char *thread, uh_past_zone *out, size_t capacity, int64_t *lost)
{
    uint64_t signals = lock_figures();
    size_t count = uh_current_monitor()
                       ? uh_monitor_zones(uh_current_monitor(), thread, out, capacity, lost)
                       : 0;
    unlock_figures(signals);
    return count;
}

static const uh_engine engine = {
    .join = join,
    .part = uh_process_remove_gate,
    .record_edge = uh_record_edge,
    .record_long = uh_record_long,
    .record_memory = uh_record_memory,
    .record_switch = uh_record_switch,
    .label = uh_labels_set,
    .name_thread = uh_record_name,
    .prepare_thread = uh_prepare_thread,
    .named_site = uh_named_site,
    .new_site = uh_registry_new_site,
    .change_site = change_site,
    .start = uh_control_start,
    .stop = uh_control_stop,
    .flush = uh_control_flush,
    .pause = uh_process_pause,
    .resume = resume,
    .status = uh_control_status,
    .change_setting = uh_process_change_setting,
    .timers = timers,
    .frames = frames,
    .zones = zones,
};

/* ---- Who leads ---- */

/* A copy gets here from its constructor at the latest, and the loader runs those one at a time. */
const uh_engine *uh_find_leader(void)
{
    const uh_engine *leader = uh_os_read_signs();
    const uh_engine *known = NULL;
    if (!atomic_compare_exchange_strong(&uh_known_leader, &known, leader ? leader : &engine))
        return known;
    if (leader) {
        leader->join(&uh_gate_);
        return leader;
    }
    uh_os_put_up_sign(&engine);
    uh_process_add_gate(&uh_gate_);
    return &engine;
}

/* Recording starts before main, so that the first frame does not pay for it. */
void uh_module_loaded(void)
{
    uh_leader()->status();
}

void uh_module_unloading(void)
{
    if (uh_leader() != &engine) {
        uh_leader()->part(&uh_gate_);
        return;
    }
    bool stays = has_followers || uh_os_is_in_executable();
    if (!stays)
        uh_os_put_up_sign(NULL);
    uh_control_unloading(stays);
}
