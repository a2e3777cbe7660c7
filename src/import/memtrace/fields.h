/* The numbers and strings of a memtrace file, in either byte order. As with any cursor, a read past
 * the end gives zero and is remembered. */
#ifndef UH_IMPORT_MEMTRACE_FIELDS_H
#define UH_IMPORT_MEMTRACE_FIELDS_H

#include "format/bytes.h"

#include <glib.h>

typedef struct uh_fields {
    uh_cursor cursor;
    bool big_endian;
} uh_fields;

static inline void uh_fields_fail(uh_fields *fields)
{
    fields->cursor.at = fields->cursor.end;
    fields->cursor.failed = true;
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t uh_take_field(uh_fields *fields, size_t size)
{
    if (!UH_LIKELY((size_t)(fields->cursor.end - fields->cursor.at) >= size)) {
        uh_fields_fail(fields);
        return 0;
    }
    uint64_t bytes = 0;
    memcpy(&bytes, fields->cursor.at, size);
    fields->cursor.at += size;
    return UH_LIKELY(!fields->big_endian) ? GUINT64_FROM_LE(bytes)
                                          : GUINT64_FROM_BE(bytes) >> (64 - 8 * size);
}

/* A byte that is the number itself, or says how wide the one after it is. */
static inline int64_t uh_take_elastic(uh_fields *fields)
{
    enum {
        TWO_BYTES = 253,
        FOUR_BYTES = 254,
    };
    uint64_t first = uh_take_field(fields, 1);
    if (UH_LIKELY(first < TWO_BYTES))
        return (int64_t)first;
    if (first == TWO_BYTES)
        return (int64_t)uh_take_field(fields, 2);
    if (first == FOUR_BYTES)
        return (int32_t)uh_take_field(fields, 4);
    return (int64_t)uh_take_field(fields, 8);
}

/* A C string, which stays the cursor's. */
static inline const char *uh_take_string(uh_fields *fields)
{
    const uint8_t *text = fields->cursor.at;
    const uint8_t *end = memchr(text, 0, (size_t)(fields->cursor.end - text));
    if (!end) {
        uh_fields_fail(fields);
        return "";
    }
    fields->cursor.at = end + 1;
    return (const char *)text;
}

#endif
