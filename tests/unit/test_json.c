/* The JSON scanner, against Jansson and where it is meant to differ from it. */
#include "import/json.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <jansson.h>

enum {
    ROUNDS = 3000,
    LOAD_FLAGS = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL,
};

typedef enum verdict {
    WHOLE,
    CUT,
    MALFORMED,
} verdict;

/* A copy with exactly the padding that is promised, so that a sanitizer sees any read past it. */
static uint8_t *padded(const char *text, size_t size, uh_json *json)
{
    uint8_t *copy = g_malloc(size + UH_JSON_PADDING);
    memcpy(copy, text, size);
    *json = uh_json_over(copy, size);
    return copy;
}

static verdict judge(const char *text, size_t size)
{
    uh_json json;
    g_autofree uint8_t *copy = padded(text, size, &json);
    const uint8_t *end = uh_json_skip_value(&json, uh_json_skip_space(copy));
    if (!end)
        return uh_json_cut(&json) ? CUT : MALFORMED;
    return uh_json_skip_space(end) == json.end ? WHOLE : MALFORMED;
}

static json_t *random_string(GRand *random)
{
    static const gunichar characters[] = {'a', 'Z', '"',  '\\', '/',  '\n',   '\t',   '\b',
                                          0,   '}', 0x1f, 0x7f, 0xe9, 0x20ac, 0xffff, 0x1f4a5};
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int left = g_rand_int_range(random, 0, 40); left > 0; left--) {
        gunichar character = characters[g_rand_int_range(random, 0, UH_COUNT(characters))];
        g_string_append_unichar(text, g_rand_boolean(random) ? 'x' : character);
    }
    return json_stringn(text->str, text->len);
}

static json_t *random_value(GRand *random, int depth);

static json_t *random_container(GRand *random, bool is_object, int depth)
{
    json_t *container = is_object ? json_object() : json_array();
    for (int left = g_rand_int_range(random, 0, 5); left > 0; left--) {
        g_autofree char *key = g_strdup_printf("k\"%d", left);
        json_t *value = random_value(random, depth + 1);
        if (is_object)
            json_object_set_new(container, key, value);
        else
            json_array_append_new(container, value);
    }
    return container;
}

static json_t *random_value(GRand *random, int depth)
{
    switch (g_rand_int_range(random, 0, depth < 3 ? 7 : 5)) {
    case 0:
        return random_string(random);
    case 1:
        return json_integer((json_int_t)g_rand_int_range(random, -99999, 99999) * 1234567);
    case 2:
        return json_real(g_rand_double_range(random, -1, 1) * (g_rand_boolean(random) ? 1e-9 : 9));
    case 3:
        return json_boolean(g_rand_boolean(random));
    case 4:
        return json_null();
    default:
        return random_container(random, g_rand_boolean(random), depth);
    }
}

/* Takes the value. The caller frees the text. */
static char *dump(GRand *random, json_t *value)
{
    static const size_t styles[] = {JSON_COMPACT, JSON_INDENT(2), JSON_ENSURE_ASCII,
                                    JSON_ESCAPE_SLASH};
    char *text =
        json_dumps(value, JSON_ENCODE_ANY | styles[g_rand_int_range(random, 0, UH_COUNT(styles))]);
    json_decref(value);
    return text;
}

static void every_start_of_a_value_is_cut(void **state)
{
    for (int round = 0; round < ROUNDS / 10; round++) {
        g_autofree char *text = dump(*state, random_container(*state, round % 2, 0));
        assert_int_equal(judge(text, strlen(text)), WHOLE);
        for (size_t size = 0; size < strlen(text); size++)
            assert_int_equal(judge(text, size), CUT);
    }
}

static void damage_is_judged_as_jansson_does(void **state)
{
    static const char bytes[] = "\"\\{}[],:0159.eE+-tfnu ";
    int rejected = 0;
    for (int round = 0; round < ROUNDS * 10; round++) {
        json_t *value = random_container(*state, round % 2, 1);
        g_autofree char *text = json_dumps(value, JSON_ENSURE_ASCII);
        json_decref(value);
        text[g_rand_int_range(*state, 0, (int)strlen(text))] =
            bytes[g_rand_int_range(*state, 0, sizeof bytes - 1)];

        /* Jansson also refuses lone surrogates and huge exponents, which the grammar allows. */
        json_error_t error;
        json_t *parsed = json_loads(text, LOAD_FLAGS, &error);
        if (!parsed && (strstr(error.text, "Unicode") || strstr(error.text, "overflow")))
            continue;
        if ((judge(text, strlen(text)) == WHOLE) != (parsed != nullptr))
            fail_msg("%s: %s", text, parsed ? "is sound" : error.text);
        rejected += !parsed;
        json_decref(parsed);
    }
    assert_in_range(rejected, ROUNDS, ROUNDS * 9);
}

static void assert_decodes(const char *token, const char *expected, size_t expected_size)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    assert_int_equal(judge(token, strlen(token)), WHOLE);
    uh_json_decode(uh_text(token), text);
    assert_int_equal(text->len, expected_size);
    assert_memory_equal(text->str, expected, expected_size);
}

static void strings_decode_as_in_jansson(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        json_t *string = random_string(*state);
        g_autofree char *token = dump(*state, json_incref(string));
        assert_decodes(token, json_string_value(string), json_string_length(string));
        json_decref(string);
    }
}

static void members_are_those_that_jansson_finds(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        json_t *object = random_container(*state, true, 0);
        g_autofree char *text = dump(*state, json_incref(object));
        uh_json json;
        g_autofree uint8_t *copy = padded(text, strlen(text), &json);

        uh_span rest = {copy, strlen(text)};
        void *expected = json_object_iter(object);
        for (uh_json_member member; uh_json_take_member(&rest, &member);) {
            json_t *value = json_loadb((const char *)member.value.data, member.value.size,
                                       JSON_DECODE_ANY | JSON_ALLOW_NUL, nullptr);
            assert_non_null(expected);
            assert_true(uh_json_equals(member.key, json_object_iter_key(expected)));
            assert_true(json_equal(value, json_object_iter_value(expected)));
            json_decref(value);
            expected = json_object_iter_next(object, expected);
        }
        assert_null(expected);
        json_decref(object);
    }
}

static void what_is_not_unicode_is_replaced(void **)
{
    static const char *const cases[][2] = {
        {"\"\\ud800x\"", "\ufffdx"},      {"\"\\udc00\\ud800\\u0041\"", "\ufffd\ufffdA"},
        {"\"caf\xe9\"", "caf\ufffd"},     {"\"\xf0\x9f\x92\"", "\ufffd"},
        {"\"\xc0\xaf\"", "\ufffd\ufffd"}, {"\"\xed\xa0\x80\"", "\ufffd\ufffd\ufffd"},
        {"\"\xf4\x90\"", "\ufffd\ufffd"},
    };
    for (size_t i = 0; i < UH_COUNT(cases); i++)
        assert_decodes(cases[i][0], cases[i][1], strlen(cases[i][1]));
}

static void what_real_producers_write_is_accepted(void **)
{
    static const char text[] = "[NaN, Infinity, -Infinity, 1e999, \"raw \n and \0 bytes\"]";
    assert_int_equal(judge(text, sizeof text - 1), WHOLE);
}

static void nesting_is_limited(void **)
{
    char text[2 * (UH_JSON_MAX_NESTING + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    assert_int_equal(judge(text + 1, sizeof text - 2), WHOLE);
    assert_int_equal(judge(text, sizeof text), MALFORMED);
}

int main(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_start_of_a_value_is_cut, random),
        cmocka_unit_test_prestate(damage_is_judged_as_jansson_does, random),
        cmocka_unit_test_prestate(strings_decode_as_in_jansson, random),
        cmocka_unit_test_prestate(members_are_those_that_jansson_finds, random),
        cmocka_unit_test(what_is_not_unicode_is_replaced),
        cmocka_unit_test(what_real_producers_write_is_accepted),
        cmocka_unit_test(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
