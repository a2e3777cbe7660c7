/* The clocks that the benchmarks read, and the floor that their figures are stated in. None of this
 * comes from a profiler under test. Any thread may call these. */
#ifndef BENCH_CLOCK_H
#define BENCH_CLOCK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One inline, unfenced read of the cycle counter. */
static inline uint64_t read_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
#error "The benchmarks need the cycle counter of x86-64 or arm64."
#endif
}

double wall_ns(void);
double thread_cpu_ns(void);
void sleep_ms(long milliseconds);

/* The time of two reads of the counter, as the mean of one batch that takes a fraction of 1 ms. */
double sample_floor_ns(void);

/* The median of many samples. */
double measure_floor_ns(void);

double measure_ticks_per_ns(void);

/* How far the counter moves when it moves. Some CPUs add many ticks at a time. */
double measure_step_ticks(void);

/* Sorts the values. */
double median(double *values, size_t count);

#ifdef __cplusplus
}
#endif

#endif
