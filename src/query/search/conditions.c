#include "query/search/conditions.h"

#include <math.h>

enum outcome {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNLIKE = 8, /* different, but neither is the greater */
    ANY = LESS | EQUAL | GREATER | UNLIKE,
};

/* Each comes before any that it starts with. */
static const struct {
    const char *sign;
    unsigned outcomes;
    bool needs_number;
} operators[] = {
    {"==", EQUAL, false},       {"=", EQUAL, false}, {"!=", ANY & ~EQUAL, false},
    {"<=", LESS | EQUAL, true}, {"<", LESS, true},   {">=", GREATER | EQUAL, true},
    {">", GREATER, true},       {"~", 0, false},
};

GRegex *uh_pattern_new(const char *option, const char *text, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GRegex *pattern = g_regex_new(valid, 0, 0, error);
    if (!pattern)
        g_prefix_error(error, "--%s needs a regular expression: ", option);
    return pattern;
}

bool uh_pattern_matches(const GRegex *pattern, uh_span text)
{
    const char *bytes = text.size ? (const char *)text.data : "";
    if (g_utf8_validate_len(bytes, text.size, nullptr))
        return g_regex_match_full(pattern, bytes, (gssize)text.size, 0, 0, nullptr, nullptr);
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)text.size);
    return g_regex_match(pattern, valid, 0, nullptr);
}

/* NaN unless all of the text is a decimal number. Integers of 64 bits stay exact. */
static long double read_number(uh_span text)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (text.size == 0 || text.size >= sizeof digits)
        return NAN;
    memcpy(digits, text.data, text.size);
    if (strspn(digits, "0123456789+-.eE") < text.size)
        return NAN;

    gint64 integer;
    guint64 natural;
    if (g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, &integer, nullptr))
        return (long double)integer;
    if (g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX, &natural, nullptr))
        return (long double)natural;
    char *end;
    double real = g_ascii_strtod(digits, &end);
    return *end ? NAN : real;
}

static bool take_operand(uh_condition *condition, size_t which, const char *operand, GError **error)
{
    condition->outcomes = operators[which].outcomes;
    condition->operand = uh_text(operand);
    condition->number = read_number(condition->operand);
    if (condition->outcomes == 0) {
        condition->pattern = uh_pattern_new("where", operand, error);
        return condition->pattern != nullptr;
    }
    if (!operators[which].needs_number || !isnan(condition->number))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--where needs a number after %s, not '%s'", operators[which].sign, operand);
    return false;
}

bool uh_condition_parse(uh_condition *condition, const char *text, GError **error)
{
    *condition = (uh_condition){.key = g_malloc0(strlen(text) + 1), .outcomes = ANY};
    char *key_end = condition->key;
    for (const char *at = text; *at; at++) {
        for (size_t i = 0; i < UH_COUNT(operators); i++) {
            if (!g_str_has_prefix(at, operators[i].sign))
                continue;
            /* A space on both sides of the operator is only layout. */
            const char *operand = at + strlen(operators[i].sign);
            bool spaced = at > text && at[-1] == ' ' && *operand == ' ';
            key_end[-spaced] = '\0';
            return take_operand(condition, i, operand + spaced, error);
        }
        at += at[0] == '\\' && at[1];
        *key_end++ = *at;
    }
    return true;
}

void uh_condition_free(uh_condition *condition)
{
    g_free(condition->key);
    g_clear_pointer(&condition->pattern, g_regex_unref);
}

static enum outcome compare_numbers(long double a, long double b)
{
    if (isunordered(a, b))
        return UNLIKE;
    if (a == b)
        return EQUAL;
    return a < b ? LESS : GREATER;
}

bool uh_condition_holds(const uh_condition *condition, uh_span records)
{
    uh_argument argument;
    if (!uh_argument_named(records, uh_text(condition->key), &argument))
        return false;
    bool is_number = argument.type == UH_VALUE_INTEGER || argument.type == UH_VALUE_REAL;
    if (condition->pattern)
        return !is_number && uh_pattern_matches(condition->pattern, argument.text);
    if (!is_number && uh_same_bytes(argument.text, condition->operand))
        return condition->outcomes & EQUAL;

    /* Many producers write their numbers as text, which only an ordering takes as a number. */
    long double number = NAN;
    if (is_number)
        number = uh_number_in(argument.type, argument.number);
    else if (!(condition->outcomes & LESS) != !(condition->outcomes & GREATER))
        number = read_number(argument.text);
    return condition->outcomes & compare_numbers(number, condition->number);
}
