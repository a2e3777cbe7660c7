/* The functions of unhitch.h. */
#include "recorder/engine.h"
#include "recorder/registry.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define BYTES_OF(variable) ((uh_span){(const uint8_t *)&(variable), sizeof(variable)})

static void record(uh_site *site, uh_payload_type type, uh_span payload)
{
    if (uh_may_record())
        uh_leader()->record_long(site, type, payload);
}

static void record_text(uh_site *key, uh_payload_type type, const char *text)
{
    if (text && uh_may_record())
        record(key, type, uh_text_start(text, UH_RING_TEXT_MAX));
}

static void record_crossing(uh_site *site, uh_payload_type type, uint64_t id, uint64_t detail)
{
    uh_crossing crossing = {id, detail};
    record(site, type, BYTES_OF(crossing));
}

/* ---- Zones and frames ---- */

void uh_edge_at(uh_site *site, uh_edge_kind kind)
{
    if (uh_may_record())
        uh_leader()->record_edge(site, kind);
}

void uh_begin(uh_site *site)
{
    uh_edge_(site, UH_EDGE_BEGIN, 1);
}

void uh_next(uh_site *site)
{
    uh_edge_(site, UH_EDGE_NEXT, 1);
}

void uh_end(void)
{
    static uh_site site = {.name = "uh_end"};
    uh_edge_(&site, UH_EDGE_END, 0);
}

void uh_close(uh_site *site)
{
    uh_edge_(site, UH_EDGE_CLOSE, 0);
}

void uh_frame_begin(uh_site *site, double budget_ms)
{
    /* If recording starts within this frame, then its end is what registers the site. */
    _Atomic uint32_t *flags = uh_site_field(&site->flags);
    if ((atomic_load_explicit(flags, memory_order_relaxed) & ~(uint32_t)UH_SITE_CHANGEABLE) == 0)
        *flags |= UH_SITE_FRAME;
    record(site, UH_PAYLOAD_FRAME, BYTES_OF(budget_ms));
}

void uh_frame_mark(uh_site *site, double budget_ms)
{
    record(site, UH_PAYLOAD_MARK, BYTES_OF(budget_ms));
}

/* ---- Sites made at run time ---- */

static uh_span utf8_span(const char *text, size_t size)
{
    return (uh_span){(const uint8_t *)(text ? text : ""), !text               ? 0
                                                          : size == UH_TO_NUL ? strlen(text)
                                                                              : size};
}

static uh_span utf16_span(const void *text, size_t units)
{
    const uint8_t *bytes = text;
    if (!bytes)
        return uh_text("");
    if (units == UH_TO_NUL) {
        for (units = 0; bytes[2 * units] || bytes[2 * units + 1];)
            units++;
    }
    return (uh_span){bytes, 2 * units};
}

static uh_site *stand_in(uh_site *place)
{
    static uh_site nowhere = {.name = UH_UNNAMED_};
    return place ? place : &nowhere;
}

static uh_site *named(uh_site *place, uh_span text, uh_naming naming)
{
    uh_site *site = uh_leader()->named_site(place, text.data, text.size, naming);
    return UH_LIKELY(site) ? site : stand_in(place);
}

uh_site *uh_site_named(uh_site *place, const char *text, size_t size)
{
    return uh_may_record() ? named(place, utf8_span(text, size), UH_NAMING_UTF8) : stand_in(place);
}

uh_site *uh_site_named_utf16(uh_site *place, const void *text, size_t size)
{
    return uh_may_record() ? named(place, utf16_span(text, size), UH_NAMING_UTF16)
                           : stand_in(place);
}

uh_site *uh_site_new(const char *name, const char *category)
{
    return uh_leader()->new_site(name, category);
}

void uh_site_rename(uh_site *site, const char *text, size_t size)
{
    uh_leader()->change_site(site, utf8_span(text, size), (uh_span){0}, 0);
}

void uh_site_rename_utf16(uh_site *site, const void *text, size_t size)
{
    uint8_t utf8[UH_RING_TEXT_MAX];
    uh_leader()->change_site(site, uh_text_from_utf16(utf16_span(text, size), utf8, sizeof utf8),
                             (uh_span){0}, 0);
}

void uh_site_locate(uh_site *site, const char *file, uint32_t line)
{
    uh_leader()->change_site(site, (uh_span){0}, utf8_span(file, UH_TO_NUL), line);
}

/* ---- Values and text ---- */

void uh_counter(uh_site *site, double value)
{
    record(site, UH_PAYLOAD_COUNTER, BYTES_OF(value));
}

void uh_meta_int(uh_site *key, int64_t value)
{
    record(key, UH_PAYLOAD_INTEGER, BYTES_OF(value));
}

void uh_meta_float(uh_site *key, double value)
{
    record(key, UH_PAYLOAD_REAL, BYTES_OF(value));
}

void uh_meta_text(uh_site *key, const char *text)
{
    record_text(key, UH_PAYLOAD_TEXT, text);
}

void uh_message(const char *text)
{
    record_text(NULL, UH_PAYLOAD_MESSAGE, text);
}

void uh_messagef(const char *format, ...)
{
    if (!format || !uh_may_record())
        return;
    /* The byte past the limit shows whether a cut there would split a character. */
    char text[UH_RING_TEXT_MAX + 2];
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    errno = saved_errno;
    record_text(NULL, UH_PAYLOAD_MESSAGE, length >= 0 ? text : format);
}

void uh_bookmark(const char *text)
{
    record_text(NULL, UH_PAYLOAD_BOOKMARK, text);
}

void uh_label(const char *key, const char *value)
{
    if (key && value)
        uh_leader()->label(key, value);
}

/* ---- Memory ---- */

static void record_memory(uh_site *heap, uh_payload_type type, const uint64_t *words, size_t count,
                          uh_site *to_heap)
{
    if (words[0] && uh_may_record())
        uh_leader()->record_memory(heap, type, words, count, to_heap);
}

void uh_allocated(uh_site *heap, uint64_t address, uint64_t size)
{
    record_memory(heap, UH_PAYLOAD_ALLOCATION, (uint64_t[]){address, size}, 2, NULL);
}

void uh_freed(uh_site *heap, uint64_t address)
{
    record_memory(heap, UH_PAYLOAD_FREE, &address, 1, NULL);
}

void uh_promoted(uh_site *heap, uint64_t address, uh_site *to_heap, uint64_t to_address)
{
    record_memory(heap, UH_PAYLOAD_PROMOTION, (uint64_t[]){address, to_address}, 2, to_heap);
}

/* ---- Threads, and work that crosses them ---- */

void uh_thread_name(const char *name)
{
    if (name)
        uh_leader()->name_thread(name);
}

void uh_thread_prepare(void)
{
    uh_leader()->prepare_thread();
}

void uh_fiber_enter(const void *fiber, const char *name)
{
    uh_leader()->record_switch(fiber, fiber ? name : NULL);
}

void uh_fiber_leave(void)
{
    uh_leader()->record_switch(NULL, NULL);
}

void uh_fiber_abandon(const void *fiber)
{
    if (fiber)
        record_crossing(NULL, UH_PAYLOAD_ABANDON, (uintptr_t)fiber, 0);
}

void uh_async_begin(uh_site *site, uint64_t id)
{
    record_crossing(site, UH_PAYLOAD_ASYNC_BEGIN, id, 0);
}

void uh_async_end(uh_site *site, uint64_t id)
{
    record_crossing(site, UH_PAYLOAD_ASYNC_END, id, 0);
}

void uh_flow_begin(uh_site *site, uint64_t id)
{
    record_crossing(site, UH_PAYLOAD_FLOW, id, UH_FLOW_BEGINS);
}

void uh_flow_step(uh_site *site, uint64_t id)
{
    record_crossing(site, UH_PAYLOAD_FLOW, id, UH_FLOW_STEPS);
}

void uh_flow_end(uh_site *site, uint64_t id)
{
    record_crossing(site, UH_PAYLOAD_FLOW, id, UH_FLOW_ENDS);
}
