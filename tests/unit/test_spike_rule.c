/* The spike rule, on series of frames whose spikes are known. */
#include "dice.h"

#include "drain/spike_rule.h"
#include "format/bytes.h"

#include <math.h>

enum {
    FRAMES = 300,
    MS = 1000000,
};

typedef struct loop {
    int64_t durations_ns[FRAMES];
    int64_t pauses_ns[FRAMES];
} loop;

static int64_t noisy(GRand *dice, double typical_ns, double sigma)
{
    double normal = sqrt(-2 * log(1 - g_rand_double(dice))) * cos(2 * G_PI * g_rand_double(dice));
    return llround(typical_ns * exp(sigma * normal));
}

static uh_loss loss_at(const loop *l, size_t frame)
{
    size_t first = (size_t)CLAMP((int)frame - UH_NEIGHBOURHOOD / 2, 0, FRAMES - UH_NEIGHBOURHOOD);
    uh_neighbourhood around = {l->durations_ns + first, l->pauses_ns + first, UH_NEIGHBOURHOOD,
                               frame - first};
    uh_loss loss;
    return uh_is_spike(&around, 0, &loss) ? loss : (uh_loss){};
}

static int count_spikes(const loop *l)
{
    int count = 0;
    for (size_t frame = 0; frame < FRAMES; frame++) {
        uh_loss loss = loss_at(l, frame);
        count += loss.excess_ns > 0 || loss.late_ns > 0;
    }
    return count;
}

static void noise_gives_hardly_any_and_doubling_nearly_always_does(void **)
{
    enum {
        LOOPS = 2000
    };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int false_spikes = 0;
    int found = 0;
    for (int i = 0; i < LOOPS; i++) {
        loop l = {};
        for (size_t frame = 0; frame < FRAMES; frame++)
            l.durations_ns[frame] = noisy(dice, 2 * MS, 0.1);
        false_spikes += count_spikes(&l);
        size_t doubled = (size_t)roll(dice, FRAMES);
        l.durations_ns[doubled] = 4 * (int64_t)MS;
        found += loss_at(&l, doubled).excess_ns > 0;
    }
    assert_true(false_spikes < LOOPS * FRAMES / 100000);
    assert_true(found >= LOOPS * 99 / 100);
}

/* Two rhythms at once, and a change of level. */
static void routine_is_no_spike_and_hides_none(void **)
{
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        size_t periods[] = {2 + (size_t)roll(dice, 7), 2 + (size_t)roll(dice, 7)};
        size_t change = 100 + (size_t)roll(dice, 100);
        double level = seed % 2 ? 3 : 0.4;
        loop l = {};
        for (size_t frame = 0; frame < FRAMES; frame++) {
            double work = 4 + 6 * (frame % periods[0] == 0) + 2 * (frame % periods[1] == 1);
            l.durations_ns[frame] = noisy(dice, work * MS * (frame < change ? 1 : level), 0.03);
        }
        assert_int_equal(count_spikes(&l), 0);

        size_t slow = 30 + (size_t)roll(dice, 30);
        int64_t excess_ns = 3 * l.durations_ns[slow] / 2;
        l.durations_ns[slow] += excess_ns;
        assert_in_range(loss_at(&l, slow).excess_ns, (uint64_t)excess_ns * 8 / 10,
                        (uint64_t)excess_ns * 12 / 10);
        assert_int_equal(count_spikes(&l), 1);
    }
}

static int spikes_with_a_timer(double frames_apart)
{
    loop l = {};
    for (size_t frame = 0; frame < FRAMES; frame++) {
        bool fires =
            floor((double)frame / frames_apart) != floor((double)(frame + 1) / frames_apart);
        l.durations_ns[frame] = (fires ? 12 : 4) * (int64_t)MS;
    }
    return count_spikes(&l);
}

static void a_timer_is_routine_up_to_eight_frames_apart(void **)
{
    assert_int_equal(spikes_with_a_timer(2.7), 0);
    assert_int_equal(spikes_with_a_timer(6.4), 0);
    assert_int_equal(spikes_with_a_timer(8), 0);
    assert_int_equal(spikes_with_a_timer(10), FRAMES / 10);
}

static void each_frame_of_a_burst_is_a_spike(void **)
{
    for (size_t length = 1; length <= 15; length++) {
        loop l = {};
        for (size_t frame = 0; frame < FRAMES; frame++)
            l.durations_ns[frame] = (frame - 100 < length ? 30 : 4) * (int64_t)MS;
        assert_int_equal(count_spikes(&l), length);
    }
}

/* Frames of noisy work that start on a beat of 16 ms. */
static void pace(loop *l, GRand *dice, double work_ns)
{
    for (size_t frame = 0; frame < FRAMES; frame++) {
        l->durations_ns[frame] = frame == 100 ? llround(work_ns) : noisy(dice, 13 * MS, 0.04);
        if (frame > 0)
            l->pauses_ns[frame] =
                16 * (int64_t)MS - l->durations_ns[frame - 1] % (16 * (int64_t)MS);
    }
}

static void a_paced_frame_is_late_only_by_its_own_pause(void **)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(3);
    loop l = {};
    pace(&l, dice, 1 * MS);
    assert_int_equal(count_spikes(&l), 0);
    pace(&l, dice, 17 * MS);
    assert_int_equal(loss_at(&l, 101).late_ns, 0);

    pace(&l, dice, 13 * MS);
    l.pauses_ns[200] += 16 * (int64_t)MS;
    assert_in_range(loss_at(&l, 200).late_ns, 15 * (uint64_t)MS, 16 * (uint64_t)MS);
    assert_int_equal(count_spikes(&l), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_gives_hardly_any_and_doubling_nearly_always_does),
        cmocka_unit_test(routine_is_no_spike_and_hides_none),
        cmocka_unit_test(a_timer_is_routine_up_to_eight_frames_apart),
        cmocka_unit_test(each_frame_of_a_burst_is_a_spike),
        cmocka_unit_test(a_paced_frame_is_late_only_by_its_own_pause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
