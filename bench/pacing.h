/* Times frames of zones, and prints what it measured as one line of JSON. */
#ifndef BENCH_PACING_H
#define BENCH_PACING_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    FRAME_ZONES = 10000, /* the frame itself is one of them */
    PAUSE_MS = 4,
};

/* Stands for the zone's work, which could change any memory. Without it the compiler could keep a
 * profiler's state in registers from zone to zone. */
static inline void unknown_work(void)
{
    __asm__ __volatile__("" : : : "memory");
}

/* These return false if memory runs out. */
bool time_with_pauses(void (*run_frame)(void), long frames, long pause_ms);
bool time_without_pause(void (*run_frame)(void), long frames);

#ifdef __cplusplus
}
#endif

#endif
