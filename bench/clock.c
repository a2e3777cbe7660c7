#include "clock.h"

#include <stdlib.h>
#include <time.h>

enum {
    FLOOR_BATCH = 10000,
    FLOOR_SAMPLES = 101,
    CALIBRATION_MS = 20,
    STEP_SAMPLES = 16384,
    STEP_DELAYS = 1024,
};

static double read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

double wall_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

double thread_cpu_ns(void)
{
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

void sleep_ms(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2];
}

/* Makes the compiler produce the value, at no cost of its own. */
static inline void keep(uint64_t value)
{
    __asm__ __volatile__("" : : "r"(value));
}

double sample_floor_ns(void)
{
    double start = wall_ns();
    for (int i = 0; i < FLOOR_BATCH; i++) {
        keep(read_counter());
        keep(read_counter());
    }
    return (wall_ns() - start) / FLOOR_BATCH;
}

/* A mean would take in interruptions, and a higher floor flatters every figure. */
double measure_floor_ns(void)
{
    double samples[FLOOR_SAMPLES];
    for (int i = 0; i < FLOOR_SAMPLES; i++)
        samples[i] = sample_floor_ns();
    return median(samples, FLOOR_SAMPLES);
}

double measure_ticks_per_ns(void)
{
    double start_ns = wall_ns();
    uint64_t start = read_counter();
    sleep_ms(CALIBRATION_MS);
    double elapsed_ns = wall_ns() - start_ns;
    return (double)(read_counter() - start) / elapsed_ns;
}

/* Takes sorted values. Gaps count by their width, so that narrow ones hardly matter. */
static double typical_gap(const double *values, size_t count)
{
    double squares = 0;
    for (size_t i = 1; i < count; i++)
        squares += (values[i] - values[i - 1]) * (values[i] - values[i - 1]);
    return squares / (values[count - 1] - values[0]);
}

/* Times delays of finely graded lengths, and counts the steps between the results. A step can waver
 * by a tick, so a gap that is narrow beside the others is not one. */
double measure_step_ticks(void)
{
    double spans[STEP_SAMPLES];
    for (uint64_t i = 0; i < STEP_SAMPLES; i++) {
        uint64_t start = read_counter();
        for (uint64_t delay = i % STEP_DELAYS; delay > 0; delay--)
            keep(delay);
        spans[i] = (double)(read_counter() - start);
    }
    qsort(spans, STEP_SAMPLES, sizeof *spans, ascending);

    /* The longest spans are those that were interrupted. */
    const size_t count = STEP_SAMPLES - STEP_SAMPLES / 5;
    double range = spans[count - 1] - spans[0];
    if (range == 0)
        return 1;

    double least_step = typical_gap(spans, count) / 2;
    int steps = 0;
    for (size_t i = 1; i < count; i++)
        steps += spans[i] - spans[i - 1] >= least_step;
    return range / steps;
}
