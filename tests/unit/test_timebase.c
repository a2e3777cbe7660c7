/* The mapping of ticks to time, and the choice of clock, against simulated counters. */
#include "dice.h"

#include "drain/timebase.h"
#include "recorder/cpu.h"

static int64_t time_of(const uh_timebase *timebase, uint64_t ticks)
{
    uh_stretch stretch;
    assert_true(uh_timebase_find(timebase, ticks, &stretch));
    return uh_stretch_time(&stretch, ticks - stretch.first_tick) * timebase->unit_ns;
}

static void a_drifting_counter_is_followed_for_a_year(void **)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autofree uh_timebase *timebase = g_new(uh_timebase, 1);
    uh_reading now = {UINT64_C(1) << 60, 0};
    uh_timebase_start(timebase, now, 10);
    while (now.ns < INT64_C(365) * 86400 * 1000000000) {
        /* Half of the steps are those of a drain at work, and half those of one long stopped. */
        int64_t half_ns = 1000 + roll(dice, roll(dice, 2) ? 4000000 : 600000000000);
        uint64_t half_ticks = (uint64_t)((double)half_ns * (2.6 + 1e-6 * (double)roll(dice, 500)));
        uh_reading next = {now.ticks + 2 * half_ticks, now.ns + 2 * half_ns};
        uh_timebase_extend(timebase, next);
        assert_in_range(now.ns + half_ns - time_of(timebase, now.ticks + half_ticks), 0, 10);
        now = next;
    }
}

static void ticks_outside_the_readings(void **)
{
    g_autofree uh_timebase *timebase = g_new(uh_timebase, 1);
    uh_timebase_start(timebase, (uh_reading){1000000000, 0}, 1);
    for (int i = 1; i <= 3 * UH_READINGS; i++)
        uh_timebase_extend(timebase,
                           (uh_reading){1000000000 + 2048 * (uint64_t)i, (int64_t)i * 1024});

    uh_stretch stretch;
    uint64_t latest = 1000000000 + 2048 * 3 * UH_READINGS;
    assert_int_equal(time_of(timebase, 5), 0);
    assert_int_equal(time_of(timebase, 1000000000 + 5000), 2500);
    assert_int_equal(time_of(timebase, latest + 100), uh_timebase_now(timebase));
    assert_false(uh_timebase_find(timebase, latest + 1000000000, &stretch));

    /* A counter that is reset goes on from where the time was. */
    uh_timebase_extend(timebase, (uh_reading){100, 9000000});
    uh_timebase_extend(timebase, (uh_reading){2148, 9001024});
    assert_int_equal(time_of(timebase, 1124), 9000512);
}

static double step_found(double step)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    uint64_t differences[512];
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++) {
        int64_t before = roll(dice, 100000);
        int64_t after = before + (int64_t)((double)(60 + roll(dice, 600)) / step);
        differences[i] = (uint64_t)((double)after * step) - (uint64_t)((double)before * step);
    }
    return uh_step_of(differences, G_N_ELEMENTS(differences));
}

static void the_step_of_a_counter_is_found(void **)
{
    assert_float_equal(step_found(26), 26, 0.01);
    assert_float_equal(step_found(22.5), 22.5, 0.6);
    assert_float_equal(step_found(2), 1, 0);
    assert_float_equal(step_found(1), 1, 0);
}

static void a_counter_that_the_kernel_distrusts_is_not_used(void **)
{
    assert_false(uh_counter_is_trustworthy(UH_DISTRUSTED));
#ifdef UH_HAS_CYCLE_COUNTER
    assert_true(uh_counter_is_trustworthy(UH_TRUSTED));
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drifting_counter_is_followed_for_a_year),
        cmocka_unit_test(ticks_outside_the_readings),
        cmocka_unit_test(the_step_of_a_counter_is_found),
        cmocka_unit_test(a_counter_that_the_kernel_distrusts_is_not_used),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
