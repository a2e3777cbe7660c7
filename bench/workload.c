/* The profiled program of the benchmarks. It prints what it measured as one line of JSON.
 *
 *     bench-workload clock
 *     bench-workload frames|paced|next|stream|alone|scene ZONES */
#include "clock.h"
#include "profiler.h"
#include "scene.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAME_ZONES = 10000, /* the frame itself is one of them */
    PAUSE_MS = 4,
    PACED_PAUSE_MS = 16, /* for about 60 frames a second */
    CONNECT_TIMEOUT_MS = 10000,
};

/* Stands for the zone's work, which could change any memory. Without it the compiler could keep a
 * profiler's state in registers from zone to zone. */
static inline void unknown_work(void)
{
    __asm__ __volatile__("" : : : "memory");
}

static void frame_of_zones(void)
{
    FRAME("frame");
    for (int i = 1; i < FRAME_ZONES; i++) {
        ZONE("zone");
        unknown_work();
    }
}

#ifdef UH_NEXT
static void frame_of_phases(void)
{
    FRAME("frame");
    UH_BEGIN("first phase");
    for (int i = 2; i < FRAME_ZONES; i++) {
        UH_NEXT("phase");
        unknown_work();
    }
    UH_END();
}
#endif

/* A sample of the floor goes with each frame, so that a change of the CPU's speed moves both. They
 * take turns to go first, because whatever follows a sleep runs slower. */
static bool time_with_pauses(void (*run_frame)(void), long frames, long pause_ms)
{
    double *floors = (double *)calloc((size_t)frames, sizeof *floors);
    if (!floors)
        return false;

    double total_ns = 0;
    double cpu_ns = 0; /* leaves out the time that other programs took the processor for */
    for (long i = 0; i < frames; i++) {
        sleep_ms(pause_ms);
        if (i % 2 == 0)
            floors[i] = sample_floor_ns();
        double cpu_start = thread_cpu_ns();
        double start = wall_ns();
        run_frame();
        total_ns += wall_ns() - start;
        cpu_ns += thread_cpu_ns() - cpu_start;
        if (i % 2 == 1)
            floors[i] = sample_floor_ns();
    }
    printf("{\"zones\": %ld, \"total_ns\": %.0f, \"cpu_ns\": %.0f, \"floor_ns\": %.4f}\n",
           frames * FRAME_ZONES, total_ns, cpu_ns, median(floors, (size_t)frames));
    free(floors);
    return true;
}

/* Samples between frames would be pauses in which a collector catches up, so the floor is the lower
 * of those before and after. */
static bool time_without_pause(long frames)
{
    double cpu_start = thread_cpu_ns();
    double floor_before = measure_floor_ns();
    double floor_cpu_ns = thread_cpu_ns() - cpu_start;

    double start = wall_ns();
    for (long i = 0; i < frames; i++)
        frame_of_zones();
    double total_ns = wall_ns() - start;

    cpu_start = thread_cpu_ns();
    double floor_ns = fmin(floor_before, measure_floor_ns());
    floor_cpu_ns += thread_cpu_ns() - cpu_start;
    printf("{\"zones\": %ld, \"total_ns\": %.0f, \"floor_ns\": %.4f, \"floor_cpu_ns\": %.0f}\n",
           frames * FRAME_ZONES, total_ns, floor_ns, floor_cpu_ns);
    return true;
}

static bool report_scene(long zones)
{
    long played = play_scene(zones);
    double floor_ns = measure_floor_ns();
    printf("{\"zones\": %ld, \"floor_ns\": %.4f, \"thread_cpu_ns\": %.0f}\n", played, floor_ns,
           thread_cpu_ns());
    return true;
}

static bool report_clock(void)
{
    double floor_ns = measure_floor_ns();
    double step_ns = measure_step_ticks() / measure_ticks_per_ns();
    printf("{\"floor_ns\": %.4f, \"step_ns\": %.4f}\n", floor_ns, step_ns);
    return true;
}

static bool await_collector(void)
{
    for (int waited = 0; waited < CONNECT_TIMEOUT_MS; waited++) {
        if (COLLECTOR_READY())
            return true;
        sleep_ms(1);
    }
    fputs("bench-workload: no collector connected\n", stderr);
    return false;
}

static bool usage(void)
{
    fputs("usage: bench-workload clock\n"
          "       bench-workload frames|paced|next|stream|alone|scene ZONES\n",
          stderr);
    return false;
}

static bool run(const char *workload, long zones)
{
    long frames = (zones + FRAME_ZONES - 1) / FRAME_ZONES;
    if (strcmp(workload, "clock") == 0)
        return report_clock();
    if (frames < 1)
        return usage();
    if (strcmp(workload, "alone") == 0)
        return time_without_pause(frames);
    if (strcmp(workload, "stream") == 0)
        return await_collector() && time_without_pause(frames);
    if (strcmp(workload, "frames") == 0)
        return await_collector() && time_with_pauses(frame_of_zones, frames, PAUSE_MS);
    if (strcmp(workload, "paced") == 0)
        return await_collector() && time_with_pauses(frame_of_zones, frames, PACED_PAUSE_MS);
    if (strcmp(workload, "scene") == 0)
        return await_collector() && report_scene(zones);
#ifdef UH_NEXT
    if (strcmp(workload, "next") == 0)
        return time_with_pauses(frame_of_phases, frames, PAUSE_MS);
#endif
    return usage();
}

int main(int argc, char **argv)
{
    bool done = run(argc > 1 ? argv[1] : "", argc > 2 ? strtol(argv[2], NULL, 10) : 0);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
