/* How numbers and texts are spelled in JSON, in CSV and on a terminal, quickly enough for millions.
 *
 * Texts are as a trace holds them. Any thread may append to a string of its own. */
#ifndef UH_EXPORT_SPELLING_H
#define UH_EXPORT_SPELLING_H

#include "format/bytes.h"

#include <glib.h>

/* As g_string_append_len, but without a call for each few bytes. */
static inline void uh_append_bytes(GString *out, const void *bytes, size_t size)
{
    if (!UH_LIKELY(out->len + size < out->allocated_len)) {
        g_string_append_len(out, bytes, (gssize)size);
        return;
    }
    char *at = out->str + out->len;
    out->len += size;
    memcpy(at, bytes, size);
    at[size] = '\0';
}

static inline void uh_append(GString *out, const char *text)
{
    uh_append_bytes(out, text, strlen(text));
}

void uh_append_integer(GString *out, int64_t value);

/* As a decimal fraction, without trailing zeroes. */
void uh_append_thousandths(GString *out, int64_t value);

/* With as few digits as read back to the same number. */
void uh_append_real(GString *out, double value);

/* Plain UTF-8, in which a NUL is a NUL. */
void uh_append_plain(GString *out, const char *text);

/* So that it can only be read: what a terminal would obey becomes an escape like \x1b. */
void uh_append_printable(GString *out, const char *text);

/* A JSON string in ASCII, so that no character in it means anything to a terminal. */
void uh_append_json(GString *out, const char *text);

/* The same for bytes from a file, which need not be valid. */
void uh_append_json_bytes(GString *out, uh_span bytes);

/* A JSON value as it is written there, but in ASCII; or, if it is not strictly valid, as a string.
 */
void uh_append_json_value(GString *out, uh_span written);

/* Makes all that follows the first `start` bytes into one cell of CSV, which is read as text. */
void uh_quote_csv(GString *out, size_t start);

#endif
