/* The quick spelling of numbers and texts, against printf, strtod and Jansson. */
#include "dice.h"
#include "export/spelling.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

enum {
    ROUNDS = 100000
};

static int64_t any_integer(GRand *random)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    int64_t size = (int64_t)(bits >> g_rand_int_range(random, 1, 64));
    return g_rand_boolean(random) ? size : -size - 1;
}

static void check_integer(int64_t value)
{
    g_autoptr(GString) out = g_string_new("x");
    g_autofree char *expected = g_strdup_printf("x%" PRId64, value);
    uh_append_integer(out, value);
    assert_string_equal(out->str, expected);
    assert_int_equal(out->len, strlen(expected));
}

static void integers_are_as_printf_has_them(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++)
        check_integer(any_integer(random));
    for (uint64_t power = 1; power <= INT64_MAX; power *= 10) {
        check_integer((int64_t)power);
        check_integer((int64_t)power - 1);
    }
    check_integer(INT64_MIN);
    check_integer(INT64_MAX);
}

static void thousandths_have_no_trailing_zeroes(void **)
{
    static const int64_t values[] = {0, 1, 10, 100, 1000, 1001, -20, 1234560, INT64_MIN};
    g_autoptr(GString) out = g_string_new(nullptr);
    for (size_t i = 0; i < UH_COUNT(values); i++) {
        uh_append(out, " ");
        uh_append_thousandths(out, values[i]);
    }
    assert_string_equal(out->str, " 0 0.001 0.01 0.1 1 1.001 -0.02 1234.56 -9223372036854775.808");
}

static void reals_read_back_the_same(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) out = g_string_new(nullptr);
    for (int round = 0; round < ROUNDS; round++) {
        double value = (double)any_integer(random) / pow(10, g_rand_int_range(random, -3, 12));
        uh_append_real(g_string_truncate(out, 0), value);
        assert_true(g_ascii_strtod(out->str, nullptr) == value);
    }
    uh_append_real(g_string_truncate(out, 0), 16.6);
    assert_string_equal(out->str, "16.6");
}

static void every_character_reads_back_from_json(void **)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (gunichar c = 0; c <= 0x10ffff; c++) {
        if (g_unichar_validate(c))
            g_string_append_unichar(text, c);
    }
    g_autoptr(GString) out = g_string_new(nullptr);
    uh_append_json_bytes(out, (uh_span){(const uint8_t *)text->str, text->len});
    for (size_t i = 0; i < out->len; i++)
        assert_true(g_ascii_isprint(out->str[i]));

    json_t *string = json_loads(out->str, JSON_DECODE_ANY | JSON_ALLOW_NUL, nullptr);
    assert_int_equal(json_string_length(string), text->len);
    assert_memory_equal(json_string_value(string), text->str, text->len);
    json_decref(string);
}

static void bad_bytes_are_replaced_in_json(void **)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    uh_append_json(out, "\xff\xe2\x82");
    uh_append_json_bytes(out, uh_text("\xc0\x80"));
    assert_string_equal(out->str, "\"\\uFFFD\\uFFFD\\uFFFD\"\"\\uFFFD\\uFFFD\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_as_printf_has_them),
        cmocka_unit_test(thousandths_have_no_trailing_zeroes),
        cmocka_unit_test(reals_read_back_the_same),
        cmocka_unit_test(every_character_reads_back_from_json),
        cmocka_unit_test(bad_bytes_are_replaced_in_json),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
