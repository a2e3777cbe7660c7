/* The functions of unhitch.h. */
#include "recorder/thread.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define BYTES_OF(variable) ((uh_span){(const uint8_t *)&(variable), sizeof(variable)})

/* A process may have several copies of the recorder, and the dynamic linker may bind one module's
 * cursor to another's while it leaves its functions alone. It binds this variable as it does the
 * cursor, so going through it keeps each module's inlined events and its others in one ring. */
UH_API void (*uh_record_)(uh_site *, uint32_t, uh_payload_type, uh_span) = uh_thread_record;

static void record(uh_site *site, uh_payload_type type, uh_span payload)
{
    if (uh_process_is_active())
        uh_record_(site, UH_EVENT_LONG, type, payload);
}

static uh_span start_of(const char *text, size_t limit)
{
    return uh_text_cut((uh_span){(const uint8_t *)text, strnlen(text, limit + 1)}, limit);
}

static void record_text(uh_site *key, uh_payload_type type, const char *text)
{
    if (text && uh_process_is_active())
        record(key, type, start_of(text, UH_RING_TEXT_MAX));
}

void uh_edge_at(uh_site *site, uh_edge_kind kind)
{
    if (uh_process_is_active())
        uh_record_(site, kind, 0, (uh_span){0});
}

void uh_frame_begin(uh_site *site, double budget_ms)
{
    record(site, UH_PAYLOAD_FRAME, BYTES_OF(budget_ms));
}

void uh_frame_mark(uh_site *site, double budget_ms)
{
    record(site, UH_PAYLOAD_MARK, BYTES_OF(budget_ms));
}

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
    if (!format || !uh_process_is_active())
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

void uh_thread_name(const char *name)
{
    if (name)
        record(NULL, UH_PAYLOAD_NAME, start_of(name, UH_THREAD_NAME_MAX));
}

void uh_label(const char *key, const char *value)
{
    if (!key || !value || !uh_process_is_active())
        return;
    uh_span first = start_of(key, UH_RING_TEXT_MAX);
    uh_span second = start_of(value, UH_RING_TEXT_MAX);
    uint8_t both[2 * UH_RING_TEXT_MAX + 1];
    memcpy(both, first.data, first.size);
    both[first.size] = '\0';
    memcpy(both + first.size + 1, second.data, second.size);
    record(NULL, UH_PAYLOAD_LABEL, (uh_span){both, first.size + 1 + second.size});
}

/* Recording starts before main, so that the first frame does not pay for it. The priorities put
 * these around the module's own constructors and destructors. A copy that is bound to another has
 * started nothing, and has nothing to end. */

__attribute__((constructor(101))) static void on_load(void)
{
    uh_record_(NULL, 0, 0, (uh_span){0});
}

__attribute__((destructor(101))) static void on_unload(void)
{
    uh_thread_unloading();
    uh_process_unloading();
}
