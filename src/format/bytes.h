/* Bytes in and out: a bounds-checked cursor for reading and a growing buffer for writing.
 *
 * Both remember their first failure and go on harmlessly, so that a caller checks once, at the end.
 * Neither is shared between threads. */
#ifndef UH_FORMAT_BYTES_H
#define UH_FORMAT_BYTES_H

#include "format/memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define UH_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UH_PREFETCH(address) __builtin_prefetch(address)
#define UH_APART __attribute__((noinline)) /* so that its caller's quick path needs no frame */
#else
#define UH_LIKELY(condition) (condition)
#define UH_PREFETCH(address) ((void)(address))
#define UH_APART
#endif

#define UH_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    UH_VARINT_MAX = 10
};

/* Borrowed bytes. Text in a span has no terminator. */
typedef struct uh_span {
    const uint8_t *data;
    size_t size;
} uh_span;

typedef struct uh_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed; /* a read went past the end, and gave zero */
} uh_cursor;

/* Zeroed, it is empty and ready. */
typedef struct uh_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed; /* memory ran out, and bytes are missing */
} uh_buffer;

static inline int64_t uh_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t uh_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* What a comparison function returns for ascending order. */
static inline int uh_order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* The bytes of a C string; none for NULL. */
static inline uh_span uh_text(const char *text)
{
    return (uh_span){(const uint8_t *)text, text ? strlen(text) : 0};
}

static inline uint32_t uh_load_u32(const uint8_t *at)
{
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline uint64_t uh_load_u64(const uint8_t *at)
{
    return uh_load_u32(at) | (uint64_t)uh_load_u32(at + 4) << 32;
}

static inline void uh_store_u32(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

static inline void uh_store_u64(uint8_t *at, uint64_t value)
{
    uh_store_u32(at, (uint32_t)value);
    uh_store_u32(at + 4, (uint32_t)(value >> 32));
}

/* Needs room for UH_VARINT_MAX bytes. Returns the position after the number. */
static inline uint8_t *uh_store_varint(uint8_t *at, uint64_t value)
{
    for (; !UH_LIKELY(value < 0x80); value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint8_t *uh_store_signed(uint8_t *at, int64_t value)
{
    return uh_store_varint(at, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static inline uh_cursor uh_cursor_over(uh_span span)
{
    return (uh_cursor){span.data, span.size ? span.data + span.size : span.data, false};
}

static inline bool uh_cursor_more(const uh_cursor *cursor)
{
    return cursor->at != cursor->end;
}

static inline uint64_t uh_take_varint(uh_cursor *cursor)
{
    if (UH_LIKELY(uh_cursor_more(cursor) && *cursor->at < 0x80))
        return *cursor->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && uh_cursor_more(cursor); shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->at = cursor->end;
    cursor->failed = true;
    return 0;
}

int64_t uh_take_signed(uh_cursor *cursor);

/* A length and that many bytes, which stay the cursor's. */
uh_span uh_take_span(uh_cursor *cursor);

/* Makes room for `extra` more bytes and returns where they go, or NULL. `size` is unchanged. */
uint8_t *uh_buffer_reserve(uh_buffer *buffer, size_t extra);

/* Frees the memory and leaves the buffer empty and ready. */
void uh_buffer_free(uh_buffer *buffer);

/* Valid until the buffer next grows. */
static inline uh_span uh_buffer_span(const uh_buffer *buffer)
{
    return (uh_span){buffer->data, buffer->size};
}

/* These append: raw bytes, and what the uh_take_ function of the same name reads. */
void uh_put_bytes(uh_buffer *buffer, const void *data, size_t size);
void uh_put_varint(uh_buffer *buffer, uint64_t value);
void uh_put_signed(uh_buffer *buffer, int64_t value);
void uh_put_span(uh_buffer *buffer, uh_span span);

/* Makes `*items` hold at least `count` items, keeping those it has and zeroing the new ones. The
 * caller frees it. On failure it is unchanged. */
bool uh_grow(void *items, size_t *capacity, size_t count, size_t item_size);

#endif
