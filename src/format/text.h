/* The little Unicode that the recorder needs, which may use nothing but libc. Any thread. */
#ifndef UH_FORMAT_TEXT_H
#define UH_FORMAT_TEXT_H

#include "format/bytes.h"

enum {
    UH_CHARACTER_MAX = 4, /* bytes */
    UH_REPLACEMENT_CHARACTER = 0xfffd,
};

/* The longest start of some UTF-8 that has at most `limit` bytes and splits no character. */
uh_span uh_text_cut(uh_span text, size_t limit);

/* The same of a C string, or of none for NULL, without reading on to its end. */
uh_span uh_text_start(const char *text, size_t limit);

/* The next character of a cursor that has more. A byte that starts none is the replacement. */
uint32_t uh_take_character(uh_cursor *cursor);

void uh_put_character(uh_buffer *buffer, uint32_t character);

/* Converts UTF-16, in this machine's byte order, for as far as whole characters fit. A surrogate
 * without its partner becomes the replacement. */
uh_span uh_text_from_utf16(uh_span units, uint8_t *out, size_t capacity);

#endif
