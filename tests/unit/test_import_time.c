/* The conversion of a Chrome trace's microseconds to nanoseconds. */
#include "format/block.h"
#include "import/chrome/event.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int64_t time_of(const char *token)
{
    size_t size = strlen(token);
    g_autofree uint8_t *text = g_malloc(size + UH_JSON_PADDING);
    memcpy(text, token, size + 1);
    uh_json_over(text, size);
    return uh_chrome_time((uh_span){text, size});
}

static void times_are_exact(void **)
{
    static const struct {
        const char *token;
        int64_t ns;
    } cases[] = {
        {"0", 0},
        {"12345678", 12345678000},
        {"1750000000000000.001", 1750000000000000001},
        {"0.0005", 1},
        {"0.000499999999999999999999", 0},
        {"-0.0005", 0},
        {"-0.000500000000000000000001", -1},
        {"-1.0015", -1001},
        {"1.5e3", 1500000},
        {"15E-4", 2},
        {"5e-5", 0},
        {"0e999999999999999999999", 0},
        {"1e-999999999999999999999", 0},
        {"0.000000000000000000000001e+24", 1000},
        {"\"007.5\"", 7500},
        {"\"\\u0031\"", 1000},
        {"4611686018427387.903", UH_MAX_TIME - 1},
        {"9999999999999999.9999", UH_MAX_TIME},
        {"18446744073709551616", UH_MAX_TIME},
        {"-1e999999999999999999999", -UH_MAX_TIME},
    };
    for (size_t i = 0; i < UH_COUNT(cases); i++)
        assert_int_equal(time_of(cases[i].token), cases[i].ns);
}

static void other_values_are_no_times(void **)
{
    static const char *const tokens[] = {"",        "null",    "true",   "NaN",     "-Infinity",
                                         "[1]",     "\"\"",    "\"1.\"", "\".5\"",  "\"+1\"",
                                         "\"1,5\"", "\" 12\"", "\"1e\"", "\"0x10\""};
    for (size_t i = 0; i < UH_COUNT(tokens); i++)
        assert_int_equal(time_of(tokens[i]), UH_NOT_A_TIME);
}

/* An exponent of 0 changes nothing but the route that is taken. */
static void the_quick_route_agrees_with_the_general_one(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 50000; round++) {
        g_autoptr(GString) token = g_string_new(nullptr);
        int whole = g_rand_int_range(random, 1, 19);
        int digits = whole + g_rand_int_range(random, 0, 12);
        for (int i = 0; i < digits; i++) {
            if (i == whole)
                g_string_append_c(token, '.');
            g_string_append_c(token, (char)g_rand_int_range(random, '0', '9' + 1));
        }
        int64_t quick = time_of(token->str);
        assert_int_equal(quick, time_of(g_string_append(token, "e0")->str));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_exact),
        cmocka_unit_test(other_values_are_no_times),
        cmocka_unit_test(the_quick_route_agrees_with_the_general_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
