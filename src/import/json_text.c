/* The decoding of JSON strings. */
#include "import/json.h"

enum {
    REPLACEMENT = 0xfffd,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATES_END = 0xe000,
    UNIT_ESCAPE_SIZE = sizeof "\\u0000" - 1,
};

static gunichar escaped_unit(const uint8_t *at)
{
    gunichar unit = 0;
    for (int i = 2; i < UNIT_ESCAPE_SIZE; i++)
        unit = unit << 4 | (gunichar)g_ascii_xdigit_value((char)at[i]);
    return unit;
}

static const uint8_t *decode_escape(const uint8_t *at, GString *text)
{
    if (at[1] != 'u') {
        static const char letters[] = "\"\\/bfnrt";
        g_string_append_c(text, "\"\\/\b\f\n\r\t"[strchr(letters, at[1]) - letters]);
        return at + 2;
    }

    gunichar code = escaped_unit(at);
    at += UNIT_ESCAPE_SIZE;
    if (code >= HIGH_SURROGATES && code < LOW_SURROGATES && at[0] == '\\' && at[1] == 'u') {
        gunichar low = escaped_unit(at);
        if (low >= LOW_SURROGATES && low < SURROGATES_END) {
            code = 0x10000 + ((code - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
            at += UNIT_ESCAPE_SIZE;
        }
    }
    g_string_append_unichar(text,
                            code >= HIGH_SURROGATES && code < SURROGATES_END ? REPLACEMENT : code);
    return at;
}

/* A character that is cut short becomes one U+FFFD, as Unicode recommends and browsers do.
 * g_utf8_make_valid would give one for each of its bytes, and so another name. */
static const uint8_t *decode_multibyte(const uint8_t *at, GString *text)
{
    uint8_t lead = *at;
    ptrdiff_t size = lead < 0xc2 || lead > 0xf4 ? 0 : g_utf8_skip[lead];
    uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

    ptrdiff_t sound = 1;
    for (; sound < size && at[sound] >= lowest && at[sound] <= highest; sound++) {
        lowest = 0x80;
        highest = 0xbf;
    }
    if (sound == size)
        g_string_append_len(text, (const char *)at, size);
    else
        g_string_append_unichar(text, REPLACEMENT);
    return at + sound;
}

void uh_json_decode(uh_span token, GString *text)
{
    for (const uint8_t *at = token.data + 1;;) {
        const uint8_t *plain = at;
        while (*at < 0x80 && *at != '\\' && *at != '"')
            at++;
        g_string_append_len(text, (const char *)plain, at - plain);
        if (*at == '"')
            return;
        at = *at == '\\' ? decode_escape(at, text) : decode_multibyte(at, text);
    }
}

bool uh_json_equals(uh_span token, const char *text)
{
    size_t size = strlen(text);
    if (token.size < size + 2 || *token.data != '"')
        return false;
    if (!memchr(token.data, '\\', token.size))
        return token.size == size + 2 && memcmp(token.data + 1, text, size) == 0;

    g_autoptr(GString) decoded = g_string_new(nullptr);
    uh_json_decode(token, decoded);
    return decoded->len == size && memcmp(decoded->str, text, size) == 0;
}

uh_span uh_json_member_named(uh_span object, const char *key)
{
    uh_span value = {};
    for (uh_json_member member; uh_json_take_member(&object, &member);) {
        if (uh_json_equals(member.key, key))
            value = member.value;
    }
    return value;
}
