#include "import/json.h"

uh_json uh_json_over(uint8_t *text, size_t size)
{
    /* The quotes end a string. The zero ends all else, and keeps a backslash off the quotes. */
    text[size] = 0;
    memset(text + size + 1, '"', UH_JSON_PADDING - 1);
    return (uh_json){.end = text + size};
}

const uint8_t *uh_json_fail(uh_json *json, const uint8_t *at, const char *problem)
{
    json->failed_at = at;
    json->problem = problem;
    return nullptr;
}

/* Skips the rest of a string, from a quote or a backslash. */
const uint8_t *uh_json_skip_escapes(uh_json *json, const uint8_t *at)
{
    for (; *at == '\\'; at = uh_json_skip_plain(at + 1)) {
        if (*++at == 'u') {
            for (int digit = 0; digit < 4; digit++) {
                if (!g_ascii_isxdigit(*++at))
                    return uh_json_fail(json, at, "expected four hex digits after \\u");
            }
        } else if (*at == 0 || !strchr("\"\\/bfnrt", *at)) {
            return uh_json_fail(json, at, "unknown escape (a backslash is written \\\\)");
        }
    }
    return at < json->end ? at + 1 : uh_json_fail(json, at, "expected '\"'");
}

const uint8_t *uh_json_skip_exponent(uh_json *json, const uint8_t *at)
{
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    if (!uh_json_is_digit(*at))
        return uh_json_fail(json, at, "expected a digit");
    return uh_json_skip_digits(at);
}

static const uint8_t *skip_word(uh_json *json, const uint8_t *at, const char *word)
{
    for (; *word; word++, at++) {
        if (*at != (uint8_t)*word)
            return uh_json_fail(json, at, "expected a value");
    }
    return at;
}

static const uint8_t *skip_members(uh_json *json, const uint8_t *at)
{
    for (;; at = uh_json_skip_space(at + 1)) {
        if (*at != '"')
            return uh_json_fail(json, at, "expected a key in double quotes");
        if (!(at = uh_json_skip_string(json, at)) || !(at = uh_json_skip_colon(json, at)) ||
            !(at = uh_json_skip_value(json, at)))
            return nullptr;
        at = uh_json_skip_space(at);
        if (*at != ',')
            return *at == '}' ? at + 1 : uh_json_fail(json, at, "expected ',' or '}'");
    }
}

static const uint8_t *skip_elements(uh_json *json, const uint8_t *at)
{
    for (;; at = uh_json_skip_space(at + 1)) {
        if (!(at = uh_json_skip_value(json, at)))
            return nullptr;
        at = uh_json_skip_space(at);
        if (*at != ',')
            return *at == ']' ? at + 1 : uh_json_fail(json, at, "expected ',' or ']'");
    }
}

static const uint8_t *skip_container(uh_json *json, const uint8_t *at)
{
    bool is_object = *at == '{';
    if (json->nesting == UH_JSON_MAX_NESTING)
        return uh_json_fail(json, at, "values are nested over 1000 deep");
    at = uh_json_skip_space(at + 1);
    if (*at == (is_object ? '}' : ']'))
        return at + 1;

    json->nesting++;
    at = is_object ? skip_members(json, at) : skip_elements(json, at);
    json->nesting--;
    return at;
}

const uint8_t *uh_json_skip_other(uh_json *json, const uint8_t *at)
{
    switch (*at) {
    case '{':
    case '[':
        return skip_container(json, at);
    case '-':
        if (uh_json_is_digit(at[1]))
            return uh_json_skip_number(json, at + 1);
        return skip_word(json, at, "-Infinity");
    case 't':
        return skip_word(json, at, "true");
    case 'f':
        return skip_word(json, at, "false");
    case 'n':
        return skip_word(json, at, "null");
    case 'N':
        return skip_word(json, at, "NaN");
    default:
        return skip_word(json, at, "Infinity");
    }
}

bool uh_json_take_member(uh_span *object, uh_json_member *member)
{
    if (object->size == 0 || (*object->data != '{' && *object->data != ','))
        return false;
    const uint8_t *key = uh_json_skip_space(object->data + 1);
    if (*key == '}')
        return false;

    /* The token has been checked, so nothing here can fail. */
    uh_json json = {.end = object->data + object->size};
    const uint8_t *key_end = uh_json_skip_string(&json, key);
    const uint8_t *value = uh_json_skip_colon(&json, key_end);
    const uint8_t *value_end = uh_json_skip_value(&json, value);
    member->key = (uh_span){key, (size_t)(key_end - key)};
    member->value = (uh_span){value, (size_t)(value_end - value)};
    object->data = uh_json_skip_space(value_end);
    object->size = (size_t)(json.end - object->data);
    return true;
}
