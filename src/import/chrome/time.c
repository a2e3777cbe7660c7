/* Exact decimal arithmetic for times. A double cannot hold a date to the nanosecond. */
#include "import/chrome/event.h"

#include "format/block.h"

enum {
    NS_DIGITS = 3,
    MAX_EXPONENT = 1 << 30, /* beyond what any event's digits could make up for */
};

typedef struct decimal {
    bool negative;
    uh_span whole;
    uh_span fraction;
    int64_t exponent;
} decimal;

static bool take_byte(uh_cursor *cursor, char byte)
{
    bool found = uh_cursor_more(cursor) && *cursor->at == (uint8_t)byte;
    cursor->at += found;
    return found;
}

static uh_span take_digits(uh_cursor *cursor)
{
    const uint8_t *first = cursor->at;
    while (uh_cursor_more(cursor) && uh_json_is_digit(*cursor->at))
        cursor->at++;
    cursor->failed |= cursor->at == first;
    return (uh_span){first, (size_t)(cursor->at - first)};
}

static bool parse_decimal(uh_span text, decimal *number)
{
    uh_cursor cursor = uh_cursor_over(text);
    *number = (decimal){.negative = take_byte(&cursor, '-')};
    number->whole = take_digits(&cursor);
    if (take_byte(&cursor, '.'))
        number->fraction = take_digits(&cursor);
    if (take_byte(&cursor, 'e') || take_byte(&cursor, 'E')) {
        bool negative = !take_byte(&cursor, '+') && take_byte(&cursor, '-');
        uh_span digits = take_digits(&cursor);
        for (size_t i = 0; i < digits.size; i++)
            number->exponent = MIN(number->exponent * 10 + (digits.data[i] - '0'), MAX_EXPONENT);
        if (negative)
            number->exponent = -number->exponent;
    }
    return !cursor.failed && !uh_cursor_more(&cursor);
}

/* Counted from the first that is written, with zeroes on either side. */
static int digit_at(const decimal *number, int64_t index)
{
    int64_t in_fraction = index - (int64_t)number->whole.size;
    if (index < 0 || in_fraction >= (int64_t)number->fraction.size)
        return 0;
    return (in_fraction < 0 ? number->whole.data[index] : number->fraction.data[in_fraction]) - '0';
}

static int64_t decimal_to_ns(const decimal *number)
{
    int64_t count = (int64_t)(number->whole.size + number->fraction.size);
    int64_t point = (int64_t)number->whole.size + number->exponent + NS_DIGITS;
    int64_t ns = 0;
    for (int64_t i = 0; i < point && ns < UH_MAX_TIME && (ns > 0 || i < count); i++)
        ns = ns > UH_MAX_TIME / 10 ? UH_MAX_TIME : ns * 10 + digit_at(number, i);

    /* Up is toward zero for a negative number, so there only more than a half adds to its size. */
    int next = digit_at(number, point);
    bool more = false;
    for (int64_t i = MAX(point + 1, 0); i < count && !more; i++)
        more = digit_at(number, i) != 0;
    ns += next > 5 || (next == 5 && (more || !number->negative));
    return number->negative ? -MIN(ns, UH_MAX_TIME) : MIN(ns, UH_MAX_TIME);
}

static int64_t text_to_ns(uh_span text)
{
    decimal number;
    return parse_decimal(text, &number) ? decimal_to_ns(&number) : UH_NOT_A_TIME;
}

static int64_t token_to_ns(uh_span token)
{
    if (*token.data != '"')
        return text_to_ns(token);
    if (!memchr(token.data, '\\', token.size))
        return text_to_ns((uh_span){token.data + 1, token.size - 2});
    g_autoptr(GString) text = g_string_new(nullptr);
    uh_json_decode(token, text);
    return text_to_ns(uh_string_span(text));
}

/* The value of up to eight digits, all converted at once. */
static inline uint64_t digits_value(const uint8_t *at, unsigned count)
{
    uint64_t digits = (uh_load_u64(at) & UH_EACH_BYTE(0x0f))
                      << (32 - 4 * count) << (32 - 4 * count);
    uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
    return (fours * 10000 + (fours >> 32)) & 0xffffffff;
}

int64_t uh_chrome_time(uh_span token)
{
    static const uint64_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    if (token.size == 0)
        return UH_NOT_A_TIME;

    /* The usual case: up to sixteen digits and perhaps a fraction, with no sign or exponent. */
    const uint8_t *at = token.data;
    unsigned count = uh_json_count_digits(at);
    uint64_t us = digits_value(at, count);
    at += count;
    if (count == 8) {
        count = uh_json_count_digits(at);
        us = us * powers[count] + digits_value(at, count);
        at += count;
    }
    uint64_t ns = us * powers[NS_DIGITS];
    if (*at == '.') {
        at++;
        count = uh_json_count_digits(at);
        count = MIN(count, NS_DIGITS + 1);
        ns += (digits_value(at, count) * powers[NS_DIGITS + 1 - count] + 5) / 10;
        at = uh_json_skip_digits(at);
    }
    return at == token.data + token.size ? (int64_t)MIN(ns, UH_MAX_TIME) : token_to_ns(token);
}

bool uh_chrome_is_number(const GString *text)
{
    decimal number;
    return parse_decimal(uh_string_span(text), &number);
}
