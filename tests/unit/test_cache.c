/* A cache keeps what was used last, of the latest version, within its size. */
#include "dice.h"

#include "reader/cache.h"

enum {
    ANSWER_SIZE = 1000,
    ROOM_FOR_THREE = 3500,
};

static void put(uh_cache *cache, int64_t version, const char *key)
{
    g_autofree char *text = g_strnfill(ANSWER_SIZE, *key);
    uh_cache_put(cache, version, key, (uh_span){(const uint8_t *)text, ANSWER_SIZE});
}

static bool has(uh_cache *cache, int64_t version, const char *key)
{
    g_autoptr(GString) answer = g_string_new(nullptr);
    bool found = uh_cache_get(cache, version, key, answer);
    assert_int_equal(strspn(answer->str, key), found ? ANSWER_SIZE : 0);
    return found;
}

static void the_least_recently_used_goes_first(void **)
{
    uh_cache *cache = uh_cache_new(ROOM_FOR_THREE);
    put(cache, 1, "a");
    put(cache, 1, "b");
    put(cache, 1, "b");
    put(cache, 1, "c");
    assert_true(has(cache, 1, "a"));
    put(cache, 1, "d");
    assert_false(has(cache, 1, "b"));
    assert_true(has(cache, 1, "a") && has(cache, 1, "c") && has(cache, 1, "d"));
    uh_cache_free(cache);
}

static void versions_never_mix(void **)
{
    uh_cache *cache = uh_cache_new(ROOM_FOR_THREE);
    put(cache, 1, "a");
    assert_false(has(cache, 2, "a"));
    put(cache, 2, "b");
    put(cache, 1, "c");
    assert_false(has(cache, 2, "a") || has(cache, 2, "c") || has(cache, 1, "b"));
    assert_true(has(cache, 2, "b"));
    uh_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_recently_used_goes_first),
        cmocka_unit_test(versions_never_mix),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
