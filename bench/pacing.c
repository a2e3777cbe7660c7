#include "pacing.h"

#include "clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A sample of the floor goes with each frame, so that a change of the CPU's speed moves both. They
 * take turns to go first, because whatever follows a sleep runs slower. */
bool time_with_pauses(void (*run_frame)(void), long frames, long pause_ms)
{
    double *floors = calloc((size_t)frames, sizeof *floors);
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
bool time_without_pause(void (*run_frame)(void), long frames)
{
    double cpu_start = thread_cpu_ns();
    double floor_before = measure_floor_ns();
    double floor_cpu_ns = thread_cpu_ns() - cpu_start;

    double start = wall_ns();
    for (long i = 0; i < frames; i++)
        run_frame();
    double total_ns = wall_ns() - start;

    cpu_start = thread_cpu_ns();
    double floor_ns = fmin(floor_before, measure_floor_ns());
    floor_cpu_ns += thread_cpu_ns() - cpu_start;
    printf("{\"zones\": %ld, \"total_ns\": %.0f, \"floor_ns\": %.4f, \"floor_cpu_ns\": %.0f}\n",
           frames * FRAME_ZONES, total_ns, floor_ns, floor_cpu_ns);
    return true;
}
