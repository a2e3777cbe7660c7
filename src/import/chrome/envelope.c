#include "import/chrome/envelope.h"

#include "import/error.h"

#include <inttypes.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool step_start(uh_envelope *envelope, uint8_t byte, GError **error)
{
    envelope->wrapped = byte == '{';
    if (byte == '{' || byte == '[')
        envelope->place = envelope->wrapped ? UH_ENVELOPE_HEADER : UH_ENVELOPE_EVENTS;
    else if (!uh_is_separator(byte))
        return uh_import_fail(error, "not a trace: expected '[' or '{' at its start");
    return true;
}

static void step_string(uh_envelope *envelope, uint8_t byte)
{
    if (envelope->key_size < sizeof envelope->key)
        envelope->key[envelope->key_size++] = byte;
    envelope->in_string = byte != '"' || envelope->escaped;
    envelope->escaped = byte == '\\' && !envelope->escaped;
}

static bool key_names_events(const uh_envelope *envelope)
{
    uint8_t key[sizeof envelope->key + UH_JSON_PADDING];
    memcpy(key, envelope->key, envelope->key_size);
    uh_json json = uh_json_over(key, envelope->key_size);
    return uh_json_skip_value(&json, key) &&
           uh_json_equals((uh_span){key, envelope->key_size}, "traceEvents");
}

/* A stray quote turns every later string inside out, and would hide the events without this. */
static bool may_be_bare(uint8_t byte)
{
    static const char of_values[] = "0123456789+-.eE true false null NaN Infinity";
    return uh_is_separator(byte) || memchr(of_values, byte, sizeof of_values - 1);
}

static bool step_members(uh_envelope *envelope, uint8_t byte, GError **error)
{
    bool in_header = envelope->place == UH_ENVELOPE_HEADER;
    if (byte == '"') {
        envelope->in_string = true;
        envelope->key[0] = byte;
        envelope->key_size = 1;
    } else if (byte == '[' && in_header && envelope->depth == 0 && key_names_events(envelope)) {
        envelope->place = UH_ENVELOPE_EVENTS;
    } else if (byte == '[' || byte == '{') {
        envelope->depth++;
    } else if ((byte == ']' || byte == '}') && envelope->depth > 0) {
        envelope->depth--;
    } else if (byte == '}') {
        if (in_header)
            return uh_import_fail(error, "not a trace: the JSON has no \"traceEvents\" array");
        envelope->place = UH_ENVELOPE_END;
    } else if (in_header && !may_be_bare(byte)) {
        return uh_import_fail(error,
                              "not a trace, or bad JSON at byte %" PRIu64 ": text outside quotes",
                              envelope->offset);
    }
    return true;
}

bool uh_envelope_feed(uh_envelope *envelope, uh_span *text, GError **error)
{
    const uint8_t *at = text->data;
    const uint8_t *end = at + text->size;
    if (envelope->place == UH_ENVELOPE_START && text->size >= strlen(BYTE_ORDER_MARK) &&
        memcmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        at += strlen(BYTE_ORDER_MARK);
        envelope->offset += strlen(BYTE_ORDER_MARK);
    }

    bool sound = true;
    for (; sound && at < end && envelope->place != UH_ENVELOPE_EVENTS; at++, envelope->offset++) {
        if (envelope->in_string)
            step_string(envelope, *at);
        else if (envelope->place == UH_ENVELOPE_START)
            sound = step_start(envelope, *at, error);
        else if (envelope->place != UH_ENVELOPE_END)
            sound = step_members(envelope, *at, error);
    }
    *text = (uh_span){at, (size_t)(end - at)};
    return sound;
}

void uh_envelope_leave_events(uh_envelope *envelope)
{
    envelope->place = envelope->wrapped ? UH_ENVELOPE_TRAILER : UH_ENVELOPE_END;
}
