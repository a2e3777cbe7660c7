/* The functions of unhitch/control.h and unhitch/figures.h. The parentheses around some names keep
 * the macros of those names away. */
#include "drain/host.h"
#include "recorder/engine.h"

uh_result(uh_start)(const uh_options *options)
{
    return uh_leader()->start(options);
}

uh_result uh_stop(void)
{
    return uh_leader()->stop();
}

void uh_flush(void)
{
    uh_leader()->flush();
}

void uh_pause(void)
{
    uh_leader()->pause();
}

void uh_resume(void)
{
    uh_leader()->resume();
}

uh_status(uh_get_status)(void)
{
    return uh_leader()->status();
}

const char *uh_result_text(uh_result result)
{
    static const char *const texts[] = {
        [UH_OK] = "no error",
        [UH_ALREADY_STARTED] = "the program has started the recorder already",
        [UH_CALLED_FROM_HOOK] = "a hook cannot start or stop the recorder",
        [UH_CANNOT_WRITE] = "a file cannot be written",
        [UH_BAD_ADDRESS] = "an address is PORT or ADDRESS:PORT, in numbers",
        [UH_TOKEN_NEEDED] = "any address but loopback needs a token, as from UNHITCH_TOKEN",
        [UH_CANNOT_LISTEN] = "the address cannot be listened at",
        [UH_NO_RESOURCES] = "there is no memory, thread or room left",
    };
    return (size_t)result < UH_COUNT(texts) ? texts[result] : "an unknown result";
}

/* ---- Settings ---- */

static uh_result set(uh_setting_kind kind, const char *name, int64_t value)
{
    struct uh_setting_record record = {.kind = kind, .value = value, .name = uh_text(name)};
    return uh_leader()->change_setting(&record) ? UH_OK : UH_NO_RESOURCES;
}

static int64_t nanoseconds(double ms)
{
    if (ms >= (double)UH_SETTING_MAX / 1e6)
        return UH_SETTING_MAX;
    return ms >= 0 ? (int64_t)(ms * 1e6 + 0.5) : UH_UNSET;
}

uh_result uh_set_category(const char *category, bool on)
{
    return set(UH_SETTING_HIDDEN, category, !on);
}

uh_result uh_set_budget(const char *frame, double budget_ms)
{
    return set(UH_SETTING_BUDGET, frame, nanoseconds(budget_ms));
}

void uh_set_log_over_budget(bool on)
{
    set(UH_SETTING_LOG_OVER_BUDGET, NULL, on);
}

void uh_set_log_every(int64_t frames)
{
    set(UH_SETTING_LOG_EVERY, NULL, frames);
}

void uh_set_log_interval(double interval_ms)
{
    set(UH_SETTING_LOG_INTERVAL, NULL, nanoseconds(interval_ms));
}

void uh_set_min_duration(double duration_ms)
{
    set(UH_SETTING_MIN_DURATION, NULL, nanoseconds(duration_ms));
}

void uh_log_frame(void)
{
    set(UH_SETTING_LOG_REQUEST, NULL, uh_monotonic_ns() / 1000);
}

/* ---- Figures ---- */

size_t(uh_get_timers)(uh_timer_spread *timers, size_t capacity)
{
    return uh_leader()->timers(timers, capacity);
}

size_t(uh_get_frames)(const char *thread, uh_past_frame *frames, size_t capacity)
{
    return uh_leader()->frames(thread, frames, capacity);
}

size_t(uh_peek_zones)(const char *thread, uh_past_zone *zones, size_t capacity)
{
    return uh_leader()->zones(thread, zones, capacity, NULL);
}

size_t(uh_take_zones)(const char *thread, uh_past_zone *zones, size_t capacity, int64_t *lost)
{
    int64_t count = 0;
    size_t taken = uh_leader()->zones(thread, zones, capacity, &count);
    if (lost)
        *lost = count;
    return taken;
}
