#include "import/chrome/event.h"

static const char *const keys[UH_MEMBER_OTHER] = {
    [UH_MEMBER_NAME] = "name",
    [UH_MEMBER_PH] = "ph",
    [UH_MEMBER_TS] = "ts",
    [UH_MEMBER_PID] = "pid",
    [UH_MEMBER_TID] = "tid",
    [UH_MEMBER_DUR] = "dur",
    [UH_MEMBER_CAT] = "cat",
    [UH_MEMBER_ARGS] = "args",
    [UH_MEMBER_ID] = "id",
    [UH_MEMBER_MARK] = "unhitch",
    [UH_MEMBER_ID2] = "id2",
    [UH_MEMBER_SCOPE] = "scope",
    [UH_MEMBER_BINDING_POINT] = "bp",
    [UH_MEMBER_BIND_ID] = "bind_id",
    [UH_MEMBER_FLOW_IN] = "flow_in",
    [UH_MEMBER_FLOW_OUT] = "flow_out",
};

static uh_member member_with_escaped_key(uh_span token)
{
    uh_member member = 0;
    while (member < UH_MEMBER_OTHER && !uh_json_equals(token, keys[member]))
        member++;
    return member;
}

static inline const uint8_t *scan_key(uh_json *json, const uint8_t *at, uh_member *member)
{
    /* Unrolled, these are comparisons with constants. A producer writes its keys in one order, so
     * the processor guesses them and is on to the value before the key has even been loaded. */
#pragma GCC unroll 16
    for (uh_member known = 0; known < UH_MEMBER_OTHER; known++) {
        size_t size = strlen(keys[known]);
        if (memcmp(at + 1, keys[known], size) == 0 && at[size + 1] == '"') {
            *member = known;
            return at + size + 2;
        }
    }

    const uint8_t *stop = uh_json_skip_plain(at + 1);
    *member = UH_MEMBER_OTHER;
    if (*stop == '"' && stop < json->end)
        return stop + 1;
    stop = uh_json_skip_escapes(json, stop);
    if (stop)
        *member = member_with_escaped_key((uh_span){at, (size_t)(stop - at)});
    return stop;
}

const uint8_t *uh_chrome_scan_event(uh_json *json, const uint8_t *at, uh_chrome_event *event)
{
    for (uh_member member = 0; member < UH_MEMBER_OTHER; member++)
        event->of[member].size = 0;
    at = uh_json_skip_space(at + 1);
    if (*at == '}')
        return at + 1;

    for (;; at = uh_json_skip_space(at + 1)) {
        if (*at != '"')
            return uh_json_fail(json, at, "expected a key in double quotes");
        uh_member member;
        const uint8_t *value;
        if (!(at = scan_key(json, at, &member)) || !(value = uh_json_skip_colon(json, at)) ||
            !(at = uh_json_skip_value(json, value)))
            return nullptr;
        event->of[member] = (uh_span){value, (size_t)(at - value)};

        if (*at != ',' && *(at = uh_json_skip_space(at)) != ',')
            return *at == '}' ? at + 1 : uh_json_fail(json, at, "expected ',' or '}'");
    }
}

static bool token_is(uh_span token, const char *written)
{
    return token.size == strlen(written) && memcmp(token.data, written, token.size) == 0;
}

char uh_chrome_phase(uh_span token)
{
    if (token.size == 3 && token.data[0] == '"' && token.data[1] != 0)
        return (char)token.data[1];
    if (token.size == 0 || token_is(token, "null"))
        return 0;
    for (char letter[] = "A"; *letter <= 'z'; ++*letter) {
        if (uh_json_equals(token, letter))
            return *letter;
    }
    return '?';
}

void uh_chrome_spell_id(uh_span token, GString *text)
{
    /* Python's spellings, as that is where values like these come from. */
    static const char *const words[][2] = {
        {"true", "True"},    {"false", "False"},    {"null", "None"}, {"NaN", "nan"},
        {"Infinity", "inf"}, {"-Infinity", "-inf"}, {"-0", "0"},
    };
    if (*token.data == '"') {
        uh_json_decode(token, text);
        return;
    }
    for (size_t i = 0; i < UH_COUNT(words); i++) {
        if (token_is(token, words[i][0])) {
            g_string_append(text, words[i][1]);
            return;
        }
    }
    g_string_append_len(text, (const char *)token.data, (gssize)token.size);
}

bool uh_chrome_is_nothing(uh_span token)
{
    if (token.size == 0 || token_is(token, "null") || token_is(token, "false"))
        return true;
    const uint8_t *at = token.data;
    const uint8_t *end = at + token.size;
    if (*at == '[' || *at == '{')
        return uh_json_skip_space(at + 1) == end - 1;
    while (at < end && (*at == '-' || *at == '0' || *at == '.'))
        at++;
    return at == end || *at == 'e' || *at == 'E';
}

void uh_chrome_spell_name(uh_span token, GString *text)
{
    if (!uh_chrome_is_nothing(token))
        uh_chrome_spell_id(token, text);
}
