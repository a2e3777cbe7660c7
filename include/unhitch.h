/* unhitch: a frame profiler. This header is all that a profiled program includes.
 *
 *     while (running) {
 *         UH_FRAME("main", 16.6);              // a frame with a budget of 16.6 ms
 *         { UH_ZONE("physics"); step(); }      // a zone to the end of the scope
 *         UH_BEGIN("cull"); cull();
 *         UH_NEXT("draw"); draw();
 *         UH_END();
 *         UH_COUNTER("entities", count);
 *     }
 *
 * Link with libunhitch, and run the program under `unhitch record`, or with UNHITCH_OUTPUT=FILE or
 * UNHITCH_LISTEN=PORT in its environment, or call uh_start from unhitch/control.h. With none of
 * these, the recorder is off: it starts no thread and opens nothing. Define UNHITCH_DISABLE to
 * compile it all out; arguments are then not evaluated.
 *
 * Any thread may use anything here at any time, also before and after main. Names in macros are
 * UTF-8 constants, such as literals or __func__, unless the macro says otherwise. All text is
 * copied, up to 4,095 bytes of it. docs/recording.md is the manual. */
#ifndef UNHITCH_H
#define UNHITCH_H

#include "unhitch/base.h"
#include "unhitch/control.h"
#include "unhitch/figures.h"

#ifndef UNHITCH_DISABLE

#include "unhitch/inline.h"

/* ---- Zones and frames ---- */

/* A zone from here to the end of the scope. Needs C++, or C with GCC or Clang. */
#define UH_ZONE(name) UH_SCOPE_("", name, uh_begin_(&uh_site_))

/* A frame from here to the end of the scope, with a budget in milliseconds, or 0 for none. The
 * budget may change from frame to frame. Needs C++, or C with GCC or Clang. */
#define UH_FRAME(name, budget_ms)                                                                  \
    UH_SCOPE_("", name, (uh_frame_begin(&uh_site_, (budget_ms)), &uh_site_))

/* Ends this thread's frame of that name, if there is one, and begins the next. */
#define UH_FRAME_MARK(name, budget_ms) UH_AT_SITE_("", name, uh_frame_mark(&uh_site_, (budget_ms)))

/* Begins a zone that UH_NEXT or UH_END ends, on the same thread or fiber. */
#define UH_BEGIN(name) UH_AT_SITE_("", name, uh_begin_(&uh_site_))

/* Ends the innermost zone and begins another, for one reading of the clock. */
#define UH_NEXT(name) UH_AT_SITE_("", name, uh_edge_(&uh_site_, UH_EDGE_NEXT, 0))

/* Ends the innermost zone. */
#define UH_END() UH_AT_SITE_("", "UH_END", uh_edge_(&uh_site_, UH_EDGE_END, 0))

/* The same in a category, which uh_set_category can switch off. */
#define UH_ZONE_IN(category, name) UH_SCOPE_(category, name, uh_edge_(&uh_site_, UH_EDGE_BEGIN, 1))
#define UH_BEGIN_IN(category, name)                                                                \
    UH_AT_SITE_(category, name, uh_edge_(&uh_site_, UH_EDGE_BEGIN, 1))
#define UH_NEXT_IN(category, name) UH_AT_SITE_(category, name, uh_edge_(&uh_site_, UH_EDGE_NEXT, 1))

/* ---- Names that are only known at run time ---- */

/* A C string, so many bytes of UTF-8, or so many 16-bit units of UTF-16. A size may be UH_TO_NUL. A
 * process has room for about 100,000 such names, so put what never repeats in metadata. */
#define UH_ZONE_NAMED(text) UH_ZONE_UTF8(text, UH_TO_NUL)
#define UH_ZONE_UTF8(text, size) UH_SCOPE_("", UH_UNNAMED_, UH_BY_NAME_(uh_site_named, text, size))
#define UH_ZONE_UTF16(text, size)                                                                  \
    UH_SCOPE_("", UH_UNNAMED_, UH_BY_NAME_(uh_site_named_utf16, text, size))

#define UH_BEGIN_NAMED(text) UH_BEGIN_UTF8(text, UH_TO_NUL)
#define UH_BEGIN_UTF8(text, size)                                                                  \
    UH_AT_SITE_("", UH_UNNAMED_, UH_BY_NAME_(uh_site_named, text, size))
#define UH_BEGIN_UTF16(text, size)                                                                 \
    UH_AT_SITE_("", UH_UNNAMED_, UH_BY_NAME_(uh_site_named_utf16, text, size))

/* A zone at a site from uh_site_new. */
#define UH_ZONE_AT(site) UH_SCOPE_AT_(uh_edge_((site), UH_EDGE_BEGIN, 1))
#define UH_BEGIN_AT(site) ((void)uh_edge_((site), UH_EDGE_BEGIN, 1))

/* ---- Values ---- */

/* Records the present value of a named number. */
#define UH_COUNTER(name, value)                                                                    \
    UH_AT_SITE_("", name, uh_counter(&uh_site_, UH_CAST_(double, value)))

/* Attach a value to the innermost open zone, under a constant key. NULL text attaches nothing. */
#define UH_META_INT(key, value)                                                                    \
    UH_AT_SITE_("", key, uh_meta_int(&uh_site_, UH_CAST_(int64_t, value)))
#define UH_META_FLOAT(key, value)                                                                  \
    UH_AT_SITE_("", key, uh_meta_float(&uh_site_, UH_CAST_(double, value)))
#define UH_META_TEXT(key, text) UH_AT_SITE_("", key, uh_meta_text(&uh_site_, (text)))

/* ---- Memory, in any number of heaps with constant names ---- */

/* Follows an allocation, and precedes a free. An address is any pointer or integer that tells a
 * block from the others that are live in its heap. For 0, nothing is recorded. */
#define UH_ALLOCATE(heap, address, size)                                                           \
    UH_AT_SITE_("", heap, uh_allocated(&uh_site_, UH_ADDRESS_(address), (size)))
#define UH_FREE(heap, address) UH_AT_SITE_("", heap, uh_freed(&uh_site_, UH_ADDRESS_(address)))

/* A block lives on in another heap, at another address, or both, as a garbage collector has it. */
#define UH_PROMOTE(heap, address, to_heap, to_address)                                             \
    do {                                                                                           \
        uh_site *uh_from_;                                                                         \
        UH_AT_SITE_("", heap, uh_from_ = &uh_site_);                                               \
        UH_AT_SITE_(                                                                               \
            "", to_heap,                                                                           \
            uh_promoted(uh_from_, UH_ADDRESS_(address), &uh_site_, UH_ADDRESS_(to_address)));      \
    } while (0)

/* ---- Work that crosses threads. An id is any integer that tells it from others of its name. ----
 */

/* A span that may end on another thread, and need not nest with anything. */
#define UH_ASYNC_BEGIN(name, id)                                                                   \
    UH_AT_SITE_("", name, uh_async_begin(&uh_site_, UH_CAST_(uint64_t, id)))
#define UH_ASYNC_END(name, id)                                                                     \
    UH_AT_SITE_("", name, uh_async_end(&uh_site_, UH_CAST_(uint64_t, id)))

/* An arrow that leads from the innermost open zone, through any steps, to the one where it ends. */
#define UH_FLOW_BEGIN(name, id)                                                                    \
    UH_AT_SITE_("", name, uh_flow_begin(&uh_site_, UH_CAST_(uint64_t, id)))
#define UH_FLOW_STEP(name, id)                                                                     \
    UH_AT_SITE_("", name, uh_flow_step(&uh_site_, UH_CAST_(uint64_t, id)))
#define UH_FLOW_END(name, id) UH_AT_SITE_("", name, uh_flow_end(&uh_site_, UH_CAST_(uint64_t, id)))

#ifdef __cplusplus
extern "C" {
#endif

/* From now on, this thread's zones belong to a fiber or coroutine, which any address stands for. It
 * has its own stack of zones, and may go on later on any thread. Its name may be NULL. */
UH_API void uh_fiber_enter(const void *fiber, const char *name);

/* The thread is itself again. To go straight to another fiber, only enter that. */
UH_API void uh_fiber_leave(void);

/* Only for a fiber that is destroyed while it is suspended in a zone: ends those as unfinished. */
UH_API void uh_fiber_abandon(const void *fiber);

/* ---- Text ---- */

/* Records a line of text at this moment, in the innermost open zone. NULL records nothing. */
UH_API void uh_message(const char *text);
UH_API void uh_messagef(const char *format, ...) UH_FORMATS_(1, 2);

/* The same, for the few moments that one will want to find again, such as the start of a level. */
UH_API void uh_bookmark(const char *text);

/* Labels the trace, say with a level or a device. A later value for a key replaces the earlier. */
UH_API void uh_label(const char *key, const char *value);

/* ---- Threads ---- */

/* Names the calling thread. A thread that is not named has the name that the OS knows it by. */
UH_API void uh_thread_name(const char *name);

/* For a real-time thread, before its loop. From then on its events take no lock, system call or
 * page fault, not even the first, and it drops them rather than wait for room. */
UH_API void uh_thread_prepare(void);

/* ---- Sites made at run time, for script engines and bindings ---- */

/* A site that lasts as long as the process; never NULL. Either text may be NULL. Use it for one
 * kind of thing: zones, frames, a counter, a key of metadata, async spans, flows or a heap. */
UH_API uh_site *uh_site_new(const char *name, const char *category);

/* Change a site from uh_site_new, also for what has been recorded at it already. */
UH_API void uh_site_rename(uh_site *site, const char *text, size_t size);
UH_API void uh_site_rename_utf16(uh_site *site, const void *text, size_t size);
UH_API void uh_site_locate(uh_site *site, const char *file, uint32_t line);

/* The site for a zone of this name that begins now, with the file and line of `place`, which may be
 * NULL. Do not keep it: while nothing is recorded, it is only a stand-in. */
UH_API uh_site *uh_site_named(uh_site *place, const char *text, size_t size);
UH_API uh_site *uh_site_named_utf16(uh_site *place, const void *text, size_t size);

/* ---- The function behind each macro ---- */

UH_API void uh_begin(uh_site *site);
UH_API void uh_next(uh_site *site);
UH_API void uh_end(void);

/* The end of a scope: ends the zone or frame of this very site, and any left open inside it. */
UH_API void uh_close(uh_site *site);

UH_API void uh_frame_begin(uh_site *site, double budget_ms);
UH_API void uh_frame_mark(uh_site *site, double budget_ms);
UH_API void uh_counter(uh_site *site, double value);
UH_API void uh_meta_int(uh_site *key, int64_t value);
UH_API void uh_meta_float(uh_site *key, double value);
UH_API void uh_meta_text(uh_site *key, const char *text);
UH_API void uh_allocated(uh_site *heap, uint64_t address, uint64_t size);
UH_API void uh_freed(uh_site *heap, uint64_t address);
UH_API void uh_promoted(uh_site *heap, uint64_t address, uh_site *to_heap, uint64_t to_address);
UH_API void uh_async_begin(uh_site *site, uint64_t id);
UH_API void uh_async_end(uh_site *site, uint64_t id);
UH_API void uh_flow_begin(uh_site *site, uint64_t id);
UH_API void uh_flow_step(uh_site *site, uint64_t id);
UH_API void uh_flow_end(uh_site *site, uint64_t id);

#ifdef __cplusplus
}
#endif

#else
#include "unhitch/disabled.h"
#endif
#endif
