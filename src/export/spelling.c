#include "export/spelling.h"

#include "reader/trace.h"

#include <jansson.h>
#include <math.h>

enum {
    LONGEST_NUMBER = 24,
    REPLACEMENT = 0xfffd,
};

/* Without a branch, as durations are of every length. 1233 / 4096 is the logarithm of 2. */
static inline unsigned count_digits(uint64_t value)
{
    static const uint64_t powers[] = {0,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    unsigned at_least = (unsigned)(64 - __builtin_clzll(value | 1)) * 1233 / 4096;
    return at_least + (value >= powers[at_least]);
}

/* Two digits for each division, and each straight to its place. Returns the position after them. */
static inline char *store_digits(char *at, uint64_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    char *end = at + count_digits(value);
    char *next = end;
    for (; value >= 100; value /= 100)
        memcpy(next -= 2, &pairs[value % 100 * 2], 2);
    at[0] = pairs[value * 2];
    next[-1] = pairs[value * 2 + 1];
    return end;
}

/* Appends `value` over `scale`, a power of ten that is constant wherever this is inlined. */
static inline void append_fraction(GString *out, int64_t value, uint64_t scale)
{
    size_t start = out->len;
    if (start + LONGEST_NUMBER >= out->allocated_len)
        g_string_set_size(out, start + LONGEST_NUMBER);
    char *at = out->str + start;
    *at = '-';
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    at = store_digits(at + (value < 0), size / scale);
    if (size % scale > 0) {
        char *point = at;
        at = store_digits(at, scale + size % scale);
        *point = '.';
        while (at[-1] == '0')
            at--;
    }
    *at = '\0';
    out->len = (size_t)(at - out->str);
}

void uh_append_integer(GString *out, int64_t value)
{
    append_fraction(out, value, 1);
}

void uh_append_thousandths(GString *out, int64_t value)
{
    append_fraction(out, value, 1000);
}

void uh_append_real(GString *out, double value)
{
    /* Most have few digits. Division rounds as reading does, so it shows whether those will do. */
    double millionths = nearbyint(value * 1e6);
    if (fabs(millionths) < 1e15 && millionths / 1e6 == value) {
        append_fraction(out, (int64_t)millionths, 1000000);
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), nullptr) != value)
        g_ascii_dtostr(text, sizeof text, value);
    uh_append(out, text);
}

void uh_append_plain(GString *out, const char *text)
{
    for (const char *nul; (nul = strstr(text, UH_TEXT_NUL)); text = nul + strlen(UH_TEXT_NUL)) {
        uh_append_bytes(out, text, (size_t)(nul - text));
        g_string_append_c(out, '\0');
    }
    uh_append(out, text);
}

/* Steps over a character. A byte that is no part of one gives a code that is not valid. */
static gunichar take_character(const char **text)
{
    if (g_str_has_prefix(*text, UH_TEXT_NUL)) {
        *text += strlen(UH_TEXT_NUL);
        return 0;
    }
    gunichar c = g_utf8_get_char_validated(*text, -1);
    *text = g_unichar_validate(c) ? g_utf8_next_char(*text) : *text + 1;
    return c;
}

/* Controls, and the marks that reorder text from right to left. */
static bool is_obeyed(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void uh_append_printable(GString *out, const char *text)
{
    while (*text) {
        gunichar c = take_character(&text);
        if (!g_unichar_validate(c))
            g_string_append_printf(out, "\\x%02x", (unsigned char)text[-1]);
        else if (is_obeyed(c))
            g_string_append_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
}

static bool is_plain_in_json(uint8_t byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void append_json_escape(GString *out, gunichar c)
{
    static const char shortened[] = "\"\\\b\f\n\r\t";
    const char *place = c > 0 && c < 0x80 ? strchr(shortened, (int)c) : nullptr;
    if (place) {
        uh_append_bytes(out, (char[]){'\\', "\"\\bfnrt"[place - shortened]}, 2);
    } else if (!g_unichar_validate(c)) {
        append_json_escape(out, REPLACEMENT);
    } else {
        bool is_pair = c > 0xffff;
        gunichar units[] = {is_pair ? 0xd7c0 + (c >> 10) : c, 0xdc00 + (c & 0x3ff)};
        for (size_t i = 0; i <= is_pair; i++) {
            uh_append(out, "\\u");
            for (int shift = 12; shift >= 0; shift -= 4)
                g_string_append_c(out, "0123456789ABCDEF"[units[i] >> shift & 0xf]);
        }
    }
}

void uh_append_json(GString *out, const char *text)
{
    uh_append(out, "\"");
    while (*text) {
        const char *plain = text;
        while (is_plain_in_json((uint8_t)*text))
            text++;
        uh_append_bytes(out, plain, (size_t)(text - plain));
        if (*text)
            append_json_escape(out, take_character(&text));
    }
    uh_append(out, "\"");
}

void uh_append_json_bytes(GString *out, uh_span bytes)
{
    size_t plain = 0;
    while (plain < bytes.size && is_plain_in_json(bytes.data[plain]))
        plain++;
    if (plain > 0 && plain == bytes.size) {
        uh_append(out, "\"");
        uh_append_bytes(out, bytes.data, bytes.size);
        uh_append(out, "\"");
    } else {
        g_autoptr(GString) text = g_string_sized_new(bytes.size);
        uh_append_valid(text, bytes);
        uh_append_json(out, text->str);
    }
}

void uh_append_json_value(GString *out, uh_span written)
{
    g_autoptr(GString) text = g_string_sized_new(written.size);
    uh_append_valid(text, written);
    json_t *value =
        json_loads(text->str, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, nullptr);
    if (!value) {
        uh_append_json(out, text->str);
        return;
    }
    json_decref(value);

    /* In valid JSON, controls are only space between tokens, and other than ASCII is in strings. */
    for (const char *at = text->str; *at;) {
        if ((uint8_t)*at > '~')
            append_json_escape(out, take_character(&at));
        else if (*at++ >= ' ')
            g_string_append_c(out, at[-1]);
    }
}

void uh_quote_csv(GString *out, size_t start)
{
    /* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
    const char *cell = out->str + start;
    size_t size = out->len - start;
    bool like_formula = *cell && strchr("=+-@\t\r", *cell);
    if (!like_formula && strcspn(cell, ",;\"\r\n\t") == size)
        return;

    size_t added = 2 + (size_t)like_formula;
    for (size_t i = 0; i < size; i++)
        added += cell[i] == '"';
    g_string_set_size(out, out->len + added);
    char *to = out->str + out->len;
    *--to = '"';
    for (size_t i = start + size; i-- > start;) {
        *--to = out->str[i];
        if (*to == '"')
            *--to = '"';
    }
    if (like_formula)
        *--to = '\'';
    *--to = '"';
}
