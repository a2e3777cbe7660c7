/* The functions of unhitch.h. */
#include "recorder/thread.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* Spares a program that is not recording the cost of a visit. */
static bool enter(uh_visit *visit)
{
    return __atomic_load_n(&uh_active_, __ATOMIC_RELAXED) && uh_thread_enter(visit);
}

void uh_edge_at(uh_site *site, uh_edge_kind kind)
{
    uh_visit visit;
    if (!enter(&visit))
        return;
    uint32_t id = uh_process_site(site, kind == UH_EDGE_END ? UH_SITE_END : UH_SITE_ZONE);
    uh_thread_write_edge(&visit, id, kind);
    uh_thread_leave(&visit);
}

static void write_long(uh_site *site, int kind, uh_payload_type type, uh_span payload)
{
    uh_visit visit;
    if (!enter(&visit))
        return;
    uh_thread_write_long(&visit, site ? uh_process_site(site, kind) : 0, type, payload);
    uh_thread_leave(&visit);
}

#define BYTES_OF(variable) ((uh_span){(const uint8_t *)&(variable), sizeof(variable)})

static void write_text(uh_site *key, uh_payload_type type, const char *text)
{
    if (!text || !__atomic_load_n(&uh_active_, __ATOMIC_RELAXED))
        return;
    uh_span start = {(const uint8_t *)text, strnlen(text, UH_RING_TEXT_MAX + 1)};
    write_long(key, UH_SITE_KEY, type, uh_text_cut(start, UH_RING_TEXT_MAX));
}

void uh_frame_begin(uh_site *site, double budget_ms)
{
    write_long(site, UH_SITE_FRAME, UH_PAYLOAD_FRAME, BYTES_OF(budget_ms));
}

void uh_frame_mark(uh_site *site, double budget_ms)
{
    write_long(site, UH_SITE_FRAME, UH_PAYLOAD_MARK, BYTES_OF(budget_ms));
}

void uh_counter(uh_site *site, double value)
{
    write_long(site, UH_SITE_COUNTER, UH_PAYLOAD_COUNTER, BYTES_OF(value));
}

void uh_meta_int(uh_site *key, int64_t value)
{
    write_long(key, UH_SITE_KEY, UH_PAYLOAD_INTEGER, BYTES_OF(value));
}

void uh_meta_float(uh_site *key, double value)
{
    write_long(key, UH_SITE_KEY, UH_PAYLOAD_REAL, BYTES_OF(value));
}

void uh_meta_text(uh_site *key, const char *text)
{
    write_text(key, UH_PAYLOAD_TEXT, text);
}

void uh_message(const char *text)
{
    write_text(NULL, UH_PAYLOAD_MESSAGE, text);
}

void uh_messagef(const char *format, ...)
{
    if (!format || !__atomic_load_n(&uh_active_, __ATOMIC_RELAXED))
        return;
    /* The byte past the limit shows whether a cut there would split a character. */
    char text[UH_RING_TEXT_MAX + 2];
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    errno = saved_errno;
    uh_message(length >= 0 ? text : format);
}

void uh_bookmark(const char *text)
{
    write_text(NULL, UH_PAYLOAD_BOOKMARK, text);
}

void uh_thread_name(const char *name)
{
    uh_visit visit;
    if (!name || !enter(&visit))
        return;
    uh_thread_rename(&visit, name);
    uh_thread_leave(&visit);
}

void uh_label(const char *key, const char *value)
{
    uh_visit visit;
    if (!enter(&visit))
        return;
    uh_process_label(key, value);
    uh_thread_leave(&visit);
}
