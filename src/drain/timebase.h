/* The one mapping from ticks to the trace's time, for all threads and processes.
 *
 * The drain reads the cycle counter and the monotonic clock together whenever it has events to
 * convert, and interpolates between those readings. So the mapping needs no calibration at start,
 * and never drifts from the clock that the program's logs use. The drain's thread only. */
#ifndef UH_DRAIN_TIMEBASE_H
#define UH_DRAIN_TIMEBASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    UH_READINGS = 1024
};

typedef struct uh_reading {
    uint64_t ticks;
    int64_t ns; /* since the trace's start */
} uh_reading;

typedef struct uh_timebase {
    /* Times are rounded to the step of the clock, as digits finer than that are noise, which would
     * not compress. */
    uint32_t unit_ns;
    uh_reading first;
    uh_reading recent[UH_READINGS]; /* circular */
    uint64_t count;                 /* of readings since `first` */
    bool jumped; /* the ticks have at some time gone back, or far from their pace */
} uh_timebase;

/* A stretch of ticks over which the mapping is linear. */
typedef struct uh_stretch {
    uint64_t first_tick;
    uint64_t length;
    int64_t whole; /* units at the first tick */
    double fraction;
    double units_per_tick;
} uh_stretch;

/* The cycle counter and the monotonic clock at one moment, with `ns` counted from `origin_ns`. */
uh_reading uh_read_clocks(int64_t origin_ns);

/* The step of the cycle counter in whole nanoseconds, at least 1. Takes 0.2 ms. */
uint32_t uh_measure_step(void);

/* The same from differences between readings, which it reorders, in ticks. */
double uh_step_of(uint64_t *differences, size_t count);

void uh_timebase_start(uh_timebase *timebase, uh_reading first, uint32_t unit_ns);

/* Extends the mapping up to a new reading. */
void uh_timebase_extend(uh_timebase *timebase, uh_reading reading);

/* The time of the latest reading, in units. */
int64_t uh_timebase_now(const uh_timebase *timebase);

/* Finds a stretch that holds `ticks`. Returns false if they are clearly in the future. */
bool uh_timebase_find(const uh_timebase *timebase, uint64_t ticks, uh_stretch *stretch);

/* The time, in units, at `offset` ticks into a stretch. */
static inline int64_t uh_stretch_time(const uh_stretch *stretch, uint64_t offset)
{
    return stretch->whole +
           (int64_t)(stretch->fraction + (double)(int64_t)offset * stretch->units_per_tick);
}

#endif
