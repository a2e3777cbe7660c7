/* Medians in bounded memory agree with sorting, however little memory and however bad the sample.
 */
#include "dice.h"

#include "query/rank.h"
#include "query/stats/distribution.h"
#include "query/stats/medians.h"

enum {
    SERIES = 12,
    MOST_VALUES = 6000
};

static int64_t value_of_shape(GRand *dice, size_t shape, size_t index)
{
    switch (shape % 6) {
    case 0:
        return 50 + 10 * roll(dice, 45);
    case 1:
        return roll(dice, (int64_t)1 << roll(dice, 63));
    case 2:
        return (int64_t)index * 1000 + roll(dice, 1000); /* drifts, so that a sample misleads */
    case 3:
        return 1000000000 - (int64_t)index * 1000;
    case 4:
        return roll(dice, 2) * (((int64_t)1 << 62) - 1);
    default:
        return 7;
    }
}

static int64_t sorted_percentile(const int64_t *sorted, size_t count, unsigned per_mille)
{
    size_t rank = 0;
    while ((rank + 1) * 1000 < count * per_mille)
        rank++;
    return sorted[rank];
}

typedef struct data {
    int64_t values[SERIES][MOST_VALUES];
    size_t counts[SERIES];
    unsigned per_mille[SERIES];
} data;

/* Feeds the first `share` of each series, to whichever worker. */
static void feed(uh_medians *medians, const data *d, double share, unsigned workers, GRand *dice)
{
    for (size_t s = 0; s < SERIES; s++) {
        for (size_t i = 0; i < (size_t)((double)d->counts[s] * share); i++)
            uh_probe_add(uh_medians_probes(medians, (unsigned)roll(dice, workers)) + s, medians,
                         d->values[s][i]);
    }
}

static int find_and_check(data *d, size_t memory, bool sampled, GRand *dice)
{
    unsigned workers = 1 + (unsigned)roll(dice, 3);
    uh_medians *medians =
        uh_medians_new(SERIES, sampled ? SERIES * MOST_VALUES : 0, workers, memory);
    for (size_t s = 0; s < SERIES; s++)
        uh_medians_aim(medians, s, d->per_mille[s]);
    int passes = 0;
    for (uh_pass pass = {}; uh_medians_next_pass(medians, &pass);) {
        assert_int_equal(pass.is_main, passes == 0 && pass.share == 1);
        passes += pass.share == 1;
        assert_true(passes < 50);
        feed(medians, d, pass.share, workers, dice);
    }

    for (size_t s = 0; s < SERIES; s++) {
        uh_spread spread = uh_medians_result(medians, s);
        assert_int_equal(spread.count, d->counts[s]);
        if (d->counts[s] > 0) {
            sorted_median(d->values[s], d->counts[s]);
            assert_int_equal(spread.median,
                             sorted_percentile(d->values[s], d->counts[s], d->per_mille[s]));
            assert_int_equal(spread.min, d->values[s][0]);
            assert_int_equal(spread.max, d->values[s][d->counts[s] - 1]);
        }
    }
    uh_medians_free(medians);
    return passes;
}

static void medians_are_exact(void **)
{
    g_autofree data *d = g_new(data, 1);
    for (guint32 seed = 0; seed < 150; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        for (size_t s = 0; s < SERIES; s++) {
            d->counts[s] = (size_t)roll(dice, roll(dice, 2) ? MOST_VALUES : 5);
            d->per_mille[s] = roll(dice, 2) ? 500 : (unsigned)roll(dice, 1001);
            for (size_t i = 0; i < d->counts[s]; i++)
                d->values[s][i] = value_of_shape(dice, s, i);
        }
        find_and_check(d, (size_t)64 << roll(dice, 16), seed % 2, dice);
    }
}

static void a_fair_sample_makes_one_pass_enough(void **)
{
    g_autofree data *d = g_new(data, 1);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (size_t s = 0; s < SERIES; s++) {
        d->counts[s] = MOST_VALUES;
        d->per_mille[s] = s < SERIES / 2 ? 500 : 900;
        for (size_t i = 0; i < MOST_VALUES; i++)
            d->values[s][i] = value_of_shape(dice, s % 2, i);
    }
    assert_int_equal(find_and_check(d, sizeof d->values * 2 / 3, true, dice), 1);
}

static void two_passes_are_enough_for_very_many_series(void **)
{
    enum {
        MANY = 2000,
        EACH = 200
    };
    uh_medians *medians = uh_medians_new(MANY, MANY * EACH, 1, MANY * EACH * sizeof(int64_t) / 4);
    int passes = 0;
    for (uh_pass pass = {}; uh_medians_next_pass(medians, &pass); passes += pass.share == 1) {
        for (guint32 s = 0; s < MANY; s++) {
            g_autoptr(GRand) dice = g_rand_new_with_seed(s);
            for (int i = 0; i < (int)(EACH * pass.share); i++)
                uh_probe_add(uh_medians_probes(medians, 0) + s, medians,
                             20 + roll(dice, (int64_t)64 << roll(dice, 17)));
        }
    }
    assert_int_equal(passes, 2);
    uh_medians_free(medians);
}

static void check_histogram(uh_rows histogram, const int64_t *sorted, size_t count)
{
    size_t next = 0;
    for (size_t i = 0; i < histogram.count; i++) {
        const uh_bucket *bucket = uh_row_at(&histogram, i);
        size_t first = next;
        while (next < count && sorted[next] >= bucket->from_ns && sorted[next] < bucket->to_ns)
            next++;
        assert_int_equal(bucket->count, next - first);
    }
    assert_int_equal(next, count);
}

static void a_gauge_agrees_with_sorting(void **)
{
    for (guint32 seed = 0; seed < 30; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        size_t count = 1 + (size_t)roll(dice, seed % 5 ? 60000 : 9);
        g_autofree int64_t *values = g_new0(int64_t, count);
        for (size_t i = 0; i < count; i++)
            values[i] = value_of_shape(dice, seed, i);

        uh_gauge *gauge = uh_gauge_new(count, 2);
        for (uh_pass pass = {}; uh_gauge_next_pass(gauge, &pass);) {
            for (size_t i = 0; i < (size_t)((double)count * pass.share); i++)
                uh_gauge_add(gauge, i % 3 == 0, values[i]);
        }
        g_autoptr(uh_report) report = uh_report_new();
        uh_distribution d = uh_gauge_finish(gauge, report);

        assert_int_equal(d.count, count);
        assert_int_equal(d.p50_ns, sorted_median(values, count));
        assert_int_equal(d.p90_ns, sorted_percentile(values, count, 900));
        assert_int_equal(d.p95_ns, sorted_percentile(values, count, 950));
        assert_int_equal(d.p99_ns, sorted_percentile(values, count, 990));
        assert_int_equal(d.p999_ns, sorted_percentile(values, count, 999));
        assert_int_equal(d.min_ns, values[0]);
        assert_int_equal(d.max_ns, values[count - 1]);
        check_histogram(d.histogram, values, count);
    }
}

static void every_rank_is_that_of_sorting(void **)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    for (size_t count = 1; count < 80; count++) {
        int64_t values[80];
        int64_t sorted[80];
        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = count % 2 ? roll(dice, 9) - 4 : INT64_MAX - roll(dice, 99);
        sorted_median(sorted, count);
        for (size_t rank = 0; rank < count; rank++)
            assert_int_equal(uh_value_at_rank(values, count, rank), sorted[rank]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(medians_are_exact),
        cmocka_unit_test(a_fair_sample_makes_one_pass_enough),
        cmocka_unit_test(two_passes_are_enough_for_very_many_series),
        cmocka_unit_test(a_gauge_agrees_with_sorting),
        cmocka_unit_test(every_rank_is_that_of_sorting),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
