/* A JSON scanner that checks values and finds their ends, without building anything.
 *
 * It works on a piece of a file, and tells text that is malformed from text that merely stops. As
 * real traces need it to, it accepts raw control characters and bad UTF-8 in strings, NaN and
 * Infinity. A token is a whole value as it was written, in text that the caller keeps alive.
 *
 * The uh_json_skip_ functions return the position after what they skipped, or NULL having noted the
 * failure. A scanner belongs to one thread. */
#ifndef UH_IMPORT_JSON_H
#define UH_IMPORT_JSON_H

#include "format/bytes.h"

#include <glib.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    UH_JSON_PADDING = 32, /* writable bytes that must follow the text */
    UH_JSON_MAX_NESTING = 1000,
};

typedef struct uh_json {
    const uint8_t *end;
    const uint8_t *failed_at;
    const char *problem; /* static */
    int nesting;
} uh_json;

typedef struct uh_json_member {
    uh_span key;
    uh_span value;
} uh_json_member;

/* Starts a scanner, and fills the padding with bytes that stop every loop. That is what lets the
 * loops read whole words and check no bounds. */
uh_json uh_json_over(uint8_t *text, size_t size);

/* Notes a failure and returns NULL. */
const uint8_t *uh_json_fail(uh_json *json, const uint8_t *at, const char *problem);

/* Whether the failure was only that the text stopped. */
static inline bool uh_json_cut(const uh_json *json)
{
    return json->failed_at >= json->end;
}

const uint8_t *uh_json_skip_escapes(uh_json *json, const uint8_t *at);
const uint8_t *uh_json_skip_exponent(uh_json *json, const uint8_t *at);

/* Skips an object, an array or a word such as `true`. */
const uint8_t *uh_json_skip_other(uh_json *json, const uint8_t *at);

/* Takes the next member from what is left of an object's token. Returns false at the end, and for
 * a token that is empty or no object. */
bool uh_json_take_member(uh_span *object, uh_json_member *member);

/* The value of an object's last member with this key. It is empty if there is none. */
uh_span uh_json_member_named(uh_span object, const char *key);

/* Appends the text of a string's token as valid UTF-8, with U+FFFD for whatever is not Unicode. */
void uh_json_decode(uh_span token, GString *text);

/* Whether a token is a string with this text. */
bool uh_json_equals(uh_span token, const char *text);

/* Valid until the string next changes. */
static inline uh_span uh_string_span(const GString *string)
{
    return (uh_span){(const uint8_t *)string->str, string->len};
}

#define UH_EACH_BYTE(byte) (0x0101010101010101u * (uint64_t)(byte))

static inline bool uh_json_is_space(uint8_t byte)
{
    return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r');
}

static inline bool uh_json_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline const uint8_t *uh_json_skip_space(const uint8_t *at)
{
    while (uh_json_is_space(*at))
        at++;
    return at;
}

/* How many of the next eight bytes are digits before one is not. */
static inline unsigned uh_json_count_digits(const uint8_t *at)
{
    uint64_t values = uh_load_u64(at) ^ UH_EACH_BYTE('0');
    uint64_t others = ((values + UH_EACH_BYTE(0x80 - 10)) | values) & UH_EACH_BYTE(0x80);
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

static inline const uint8_t *uh_json_skip_digits(const uint8_t *at)
{
    unsigned count;
    while ((count = uh_json_count_digits(at)) == 8)
        at += 8;
    return at + count;
}

/* Finds the next quote or backslash. */
static inline const uint8_t *uh_json_skip_plain(const uint8_t *at)
{
#ifdef __SSE2__
    for (;; at += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)at);
        int found = _mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                                   _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#else
    for (;; at += 8) {
        uint64_t quotes = uh_load_u64(at) ^ UH_EACH_BYTE('"');
        uint64_t backslashes = uh_load_u64(at) ^ UH_EACH_BYTE('\\');
        uint64_t found = ((quotes - UH_EACH_BYTE(1)) & ~quotes) |
                         ((backslashes - UH_EACH_BYTE(1)) & ~backslashes);
        if (found & UH_EACH_BYTE(0x80))
            return at + __builtin_ctzll(found & UH_EACH_BYTE(0x80)) / 8;
    }
#endif
}

static inline const uint8_t *uh_json_skip_string(uh_json *json, const uint8_t *at)
{
    at = uh_json_skip_plain(at + 1);
    return G_LIKELY(*at == '"' && at < json->end) ? at + 1 : uh_json_skip_escapes(json, at);
}

/* Skips a number from its first digit. */
static inline const uint8_t *uh_json_skip_number(uh_json *json, const uint8_t *at)
{
    at = *at == '0' ? at + 1 : uh_json_skip_digits(at);
    if (*at == '.') {
        if (!uh_json_is_digit(*++at))
            return uh_json_fail(json, at, "expected a digit");
        at = uh_json_skip_digits(at);
    }
    return *at == 'e' || *at == 'E' ? uh_json_skip_exponent(json, at) : at;
}

static inline const uint8_t *uh_json_skip_value(uh_json *json, const uint8_t *at)
{
    if (*at == '"')
        return uh_json_skip_string(json, at);
    if (uh_json_is_digit(*at))
        return uh_json_skip_number(json, at);
    return uh_json_skip_other(json, at);
}

/* Skips from the end of a key to its value. */
static inline const uint8_t *uh_json_skip_colon(uh_json *json, const uint8_t *at)
{
    if (*at != ':') {
        at = uh_json_skip_space(at);
        if (*at != ':')
            return uh_json_fail(json, at, "expected ':'");
    }
    return uh_json_skip_space(at + 1);
}

#endif
