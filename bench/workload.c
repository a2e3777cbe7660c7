/* The profiled program of the benchmarks. It prints what it measured as one line of JSON.
 *
 *     bench-workload clock
 *     bench-workload frames|paced|next|stream|alone|scene ZONES */
#include "clock.h"
#include "pacing.h"
#include "profiler.h"
#include "scene.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PACED_PAUSE_MS = 16, /* for about 60 frames a second */
    CONNECT_TIMEOUT_MS = 10000,
};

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
        return time_without_pause(frame_of_zones, frames);
    if (strcmp(workload, "stream") == 0)
        return await_collector() && time_without_pause(frame_of_zones, frames);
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
