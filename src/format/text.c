#include "format/text.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    LAST_CHARACTER = 0x10ffff,
};

/* By the number of bytes that follow the first. */
static const uint32_t least_character[] = {0, 0x80, 0x800, 0x10000};
static const uint8_t lead_bits[] = {0, 0xc0, 0xe0, 0xf0};

static bool is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

static bool is_among(uint32_t unit, uint32_t surrogates)
{
    return unit >> SURROGATE_BITS == surrogates >> SURROGATE_BITS;
}

static bool is_surrogate(uint32_t unit)
{
    return is_among(unit, HIGH_SURROGATES) || is_among(unit, LOW_SURROGATES);
}

uh_span uh_text_cut(uh_span text, size_t limit)
{
    if (text.size <= limit)
        return text;
    while (limit > 0 && is_continuation(text.data[limit]))
        limit--;
    return (uh_span){text.data, limit};
}

uh_span uh_text_start(const char *text, size_t limit)
{
    return uh_text_cut((uh_span){(const uint8_t *)text, text ? strnlen(text, limit + 1) : 0},
                       limit);
}

uint32_t uh_take_character(uh_cursor *cursor)
{
    uint8_t lead = *cursor->at++;
    if (lead < 0x80)
        return lead;
    int more = (lead >= lead_bits[1]) + (lead >= lead_bits[2]) + (lead >= lead_bits[3]);
    if (more == 0 || cursor->end - cursor->at < more)
        return UH_REPLACEMENT_CHARACTER;
    uint32_t character = (uint32_t)(lead - lead_bits[more]);
    for (int i = 0; i < more; i++) {
        if (!is_continuation(cursor->at[i]))
            return UH_REPLACEMENT_CHARACTER;
        character = character << 6 | (cursor->at[i] & 0x3f);
    }
    if (character < least_character[more] || character > LAST_CHARACTER || is_surrogate(character))
        return UH_REPLACEMENT_CHARACTER;
    cursor->at += more;
    return character;
}

static size_t encode(uint32_t character, uint8_t bytes[UH_CHARACTER_MAX])
{
    size_t more = 0;
    while (more + 1 < UH_COUNT(least_character) && character >= least_character[more + 1])
        more++;
    for (size_t i = more; i > 0; i--, character >>= 6)
        bytes[i] = (uint8_t)(0x80 | (character & 0x3f));
    bytes[0] = (uint8_t)(lead_bits[more] | character);
    return more + 1;
}

void uh_put_character(uh_buffer *buffer, uint32_t character)
{
    uint8_t bytes[UH_CHARACTER_MAX];
    uh_put_bytes(buffer, bytes, encode(character, bytes));
}

/* 0 past the end. */
static uint32_t unit_at(uh_span units, size_t index)
{
    uint16_t unit = 0;
    if (index < units.size / sizeof unit)
        memcpy(&unit, units.data + index * sizeof unit, sizeof unit);
    return unit;
}

uh_span uh_text_from_utf16(uh_span units, uint8_t *out, size_t capacity)
{
    size_t size = 0;
    for (size_t i = 0; i < units.size / sizeof(uint16_t); i++) {
        uint32_t character = unit_at(units, i);
        if (is_among(character, HIGH_SURROGATES) && is_among(unit_at(units, i + 1), LOW_SURROGATES))
            character = least_character[3] + ((character - HIGH_SURROGATES) << SURROGATE_BITS) +
                        (unit_at(units, ++i) - LOW_SURROGATES);
        uint8_t bytes[UH_CHARACTER_MAX];
        size_t length =
            encode(is_surrogate(character) ? UH_REPLACEMENT_CHARACTER : character, bytes);
        if (length > capacity - size)
            break;
        memcpy(out + size, bytes, length);
        size += length;
    }
    return (uh_span){out, size};
}
