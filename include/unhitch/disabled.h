/* All of unhitch.h as it is under UNHITCH_DISABLE: nothing is evaluated, and no symbol is left.
 * Results are those of a recorder that starts without fail and records nothing. */
#ifndef UNHITCH_DISABLED_H
#define UNHITCH_DISABLED_H

#include "control.h"

/* The arguments count as used, whatever their types, so that disabling brings no warnings. */
#define UH_IGNORE_(...) ((void)(0 ? ((void)(__VA_ARGS__), 0) : 0))

#define UH_ZONE(name) UH_IGNORE_(name)
#define UH_FRAME(name, budget_ms) (UH_IGNORE_(name), UH_IGNORE_(budget_ms))
#define UH_FRAME_MARK(name, budget_ms) (UH_IGNORE_(name), UH_IGNORE_(budget_ms))
#define UH_BEGIN(name) UH_IGNORE_(name)
#define UH_NEXT(name) UH_IGNORE_(name)
#define UH_END() ((void)0)
#define UH_ZONE_IN(category, name) (UH_IGNORE_(category), UH_IGNORE_(name))
#define UH_BEGIN_IN(category, name) (UH_IGNORE_(category), UH_IGNORE_(name))
#define UH_NEXT_IN(category, name) (UH_IGNORE_(category), UH_IGNORE_(name))
#define UH_ZONE_NAMED(text) UH_IGNORE_(text)
#define UH_ZONE_UTF8(text, size) (UH_IGNORE_(text), UH_IGNORE_(size))
#define UH_ZONE_UTF16(text, size) (UH_IGNORE_(text), UH_IGNORE_(size))
#define UH_BEGIN_NAMED(text) UH_IGNORE_(text)
#define UH_BEGIN_UTF8(text, size) (UH_IGNORE_(text), UH_IGNORE_(size))
#define UH_BEGIN_UTF16(text, size) (UH_IGNORE_(text), UH_IGNORE_(size))
#define UH_ZONE_AT(site) UH_IGNORE_(site)
#define UH_BEGIN_AT(site) UH_IGNORE_(site)
#define UH_COUNTER(name, value) (UH_IGNORE_(name), UH_IGNORE_(value))
#define UH_META_INT(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))
#define UH_META_FLOAT(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))
#define UH_META_TEXT(key, text) (UH_IGNORE_(key), UH_IGNORE_(text))
#define UH_ALLOCATE(heap, address, size) (UH_IGNORE_(heap), UH_IGNORE_(address), UH_IGNORE_(size))
#define UH_FREE(heap, address) (UH_IGNORE_(heap), UH_IGNORE_(address))
#define UH_PROMOTE(heap, address, to_heap, to_address)                                             \
    (UH_FREE(heap, address), UH_FREE(to_heap, to_address))
#define UH_ASYNC_BEGIN(name, id) (UH_IGNORE_(name), UH_IGNORE_(id))
#define UH_ASYNC_END(name, id) (UH_IGNORE_(name), UH_IGNORE_(id))
#define UH_FLOW_BEGIN(name, id) (UH_IGNORE_(name), UH_IGNORE_(id))
#define UH_FLOW_STEP(name, id) (UH_IGNORE_(name), UH_IGNORE_(id))
#define UH_FLOW_END(name, id) (UH_IGNORE_(name), UH_IGNORE_(id))

#define uh_fiber_enter(fiber, name) (UH_IGNORE_(fiber), UH_IGNORE_(name))
#define uh_fiber_leave() ((void)0)
#define uh_fiber_abandon(fiber) UH_IGNORE_(fiber)
#define uh_message(text) UH_IGNORE_(text)
#define uh_bookmark(text) UH_IGNORE_(text)
#define uh_label(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))
#define uh_thread_name(name) UH_IGNORE_(name)
#define uh_thread_prepare() ((void)0)
#define uh_site_rename(site, text, size) (UH_IGNORE_(site), UH_IGNORE_(text), UH_IGNORE_(size))
#define uh_site_rename_utf16(site, text, size)                                                     \
    (UH_IGNORE_(site), UH_IGNORE_(text), UH_IGNORE_(size))
#define uh_site_locate(site, file, line) (UH_IGNORE_(site), UH_IGNORE_(file), UH_IGNORE_(line))
#define uh_begin(site) UH_IGNORE_(site)
#define uh_next(site) UH_IGNORE_(site)
#define uh_end() ((void)0)
#define uh_close(site) UH_IGNORE_(site)
#define uh_frame_begin(site, budget_ms) (UH_IGNORE_(site), UH_IGNORE_(budget_ms))
#define uh_frame_mark(site, budget_ms) (UH_IGNORE_(site), UH_IGNORE_(budget_ms))
#define uh_counter(site, value) (UH_IGNORE_(site), UH_IGNORE_(value))
#define uh_meta_int(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))
#define uh_meta_float(key, value) (UH_IGNORE_(key), UH_IGNORE_(value))
#define uh_meta_text(key, text) (UH_IGNORE_(key), UH_IGNORE_(text))
#define uh_allocated UH_ALLOCATE
#define uh_freed UH_FREE
#define uh_promoted UH_PROMOTE
#define uh_async_begin(site, id) (UH_IGNORE_(site), UH_IGNORE_(id))
#define uh_async_end(site, id) (UH_IGNORE_(site), UH_IGNORE_(id))
#define uh_flow_begin(site, id) (UH_IGNORE_(site), UH_IGNORE_(id))
#define uh_flow_step(site, id) (UH_IGNORE_(site), UH_IGNORE_(id))
#define uh_flow_end(site, id) (UH_IGNORE_(site), UH_IGNORE_(id))
#define uh_flush() ((void)0)
#define uh_pause() ((void)0)
#define uh_resume() ((void)0)
#define uh_set_log_over_budget(on) UH_IGNORE_(on)
#define uh_set_log_every(frames) UH_IGNORE_(frames)
#define uh_set_log_interval(interval_ms) UH_IGNORE_(interval_ms)
#define uh_set_min_duration(duration_ms) UH_IGNORE_(duration_ms)
#define uh_log_frame() ((void)0)

static inline UH_FORMATS_(1, 2) void uh_check_format_(const char *format, ...)
{
    (void)format;
}

#define uh_messagef(...) UH_IGNORE_(uh_check_format_(__VA_ARGS__))

/* Results come from functions, since a constant that is not used would bring a warning. */
#if defined(__GNUC__)
#define UH_CONSTANT_ static inline __attribute__((always_inline))
#else
#define UH_CONSTANT_ static inline
#endif

UH_CONSTANT_ uh_result uh_ok_(void)
{
    return UH_OK;
}

UH_CONSTANT_ size_t uh_none_(void)
{
    return 0;
}

UH_CONSTANT_ uh_site *uh_no_site_(void)
{
    return UH_CAST_(uh_site *, NULL);
}

UH_CONSTANT_ uh_status uh_no_status_(void)
{
    uh_status status = {false, false, NULL, 0, 0, 0};
    return status;
}

#define uh_site_new(name, category) (UH_IGNORE_(name), UH_IGNORE_(category), uh_no_site_())
#define uh_site_named(place, text, size)                                                           \
    (UH_IGNORE_(place), UH_IGNORE_(text), UH_IGNORE_(size), uh_no_site_())
#define uh_site_named_utf16 uh_site_named
#define uh_start(...) (UH_IGNORE_(__VA_ARGS__), uh_ok_())
#define uh_stop() uh_ok_()
#define uh_get_status() uh_no_status_()
#define uh_result_text(result) (UH_IGNORE_(result), "")
#define uh_set_category(category, on) (UH_IGNORE_(category), UH_IGNORE_(on), uh_ok_())
#define uh_set_budget(frame, budget_ms) (UH_IGNORE_(frame), UH_IGNORE_(budget_ms), uh_ok_())
#define uh_get_timers(timers, capacity) (UH_IGNORE_(timers), UH_IGNORE_(capacity), uh_none_())
#define uh_get_frames(thread, out, capacity) (UH_IGNORE_(thread), uh_get_timers(out, capacity))
#define uh_peek_zones uh_get_frames
#define uh_take_zones(thread, out, capacity, lost)                                                 \
    (UH_IGNORE_(lost), uh_get_frames(thread, out, capacity))

#endif
