/* Every macro and function that macros.c leaves out, once, in what is both C99 and C++. */
#include <unhitch.h>

static uh_options options;
static char pool[64];

static void by_macro(const char *text, uh_site *site)
{
    static const uint16_t wide[] = {'w', 0};
    UH_ZONE_IN("category", "in");
    UH_ZONE_NAMED(text);
    UH_ZONE_UTF8(text, 1);
    UH_ZONE_UTF16(wide, UH_TO_NUL);
    UH_ZONE_AT(site);
    UH_BEGIN_IN("category", "begun in");
    UH_NEXT_IN("category", "next in");
    UH_BEGIN_NAMED(text);
    UH_BEGIN_UTF8(text, 1);
    UH_BEGIN_UTF16(wide, 1);
    UH_BEGIN_AT(site);
    for (int i = 0; i < 5; i++)
        UH_END();
    UH_ALLOCATE("young", pool, sizeof pool);
    UH_PROMOTE("young", pool, "old", 7U);
    UH_FREE("old", 7U);
    UH_ASYNC_BEGIN("span", 1);
    UH_ASYNC_END("span", 1);
    UH_FLOW_BEGIN("flow", 1);
    UH_FLOW_STEP("flow", 1);
    UH_FLOW_END("flow", 1);
}

static void by_function(uh_site *site)
{
    uh_site *frame = uh_site_new("frame", "");
    uh_site *key = uh_site_new("key", "");
    uh_site *flow = uh_site_new("flow", "");
    uh_site_rename(site, "timer", UH_TO_NUL);
    uh_site_rename_utf16(frame, "f\0", 1);
    uh_site_locate(site, "script", 1);
    uh_frame_begin(frame, 1);
    uh_begin(uh_site_named(site, "named", UH_TO_NUL));
    uh_next(uh_site_named_utf16(site, "n\0", 1));
    uh_meta_int(key, 1);
    uh_meta_float(key, 1);
    uh_meta_text(key, "text");
    uh_counter(uh_site_new("counter", ""), 1);
    uh_allocated(key, 1, 8);
    uh_promoted(key, 1, key, 2);
    uh_freed(key, 2);
    uh_async_begin(site, 1);
    uh_async_end(site, 1);
    uh_flow_begin(flow, 2);
    uh_flow_step(flow, 2);
    uh_flow_end(flow, 2);
    uh_end();
    uh_close(frame);
    uh_frame_mark(frame, 1);
    uh_fiber_enter(pool, "fiber");
    uh_fiber_leave();
    uh_fiber_abandon(pool);
}

static void by_control(void)
{
    uh_timer_spread timer;
    uh_past_frame frame;
    uh_past_zone zone;
    int64_t lost;
    uh_thread_prepare();
    uh_pause();
    uh_resume();
    uh_set_category("other", false);
    uh_set_budget("frame", 1);
    uh_set_log_over_budget(false);
    uh_set_log_every(0);
    uh_set_log_interval(1);
    uh_set_min_duration(1);
    uh_log_frame();
    uh_flush();
    uh_get_timers(&timer, 1);
    uh_get_frames("", &frame, 1);
    uh_peek_zones("", &zone, 1);
    uh_take_zones("", &zone, 1, &lost);
}

int main(int argc, char **argv)
{
    uh_site *site = uh_site_new("site", "");
    options.figures = argc > 0;
    if (uh_start(&options) != UH_OK)
        return *uh_result_text(UH_NO_RESOURCES);
    by_macro(argv[0], site);
    by_function(site);
    by_control();
    return uh_get_status().paused || uh_stop() != UH_OK;
}
