/* The choice of clock, and all that is particular to a kind of processor. Any thread. */
#ifndef UH_RECORDER_CPU_H
#define UH_RECORDER_CPU_H

#include "drain/host.h"
#include "recorder/os.h"

/* Whether the cycle counter is fit to be the clock, given what the OS says of it. */
bool uh_counter_is_trustworthy(uh_verdict verdict);

/* The cycle counter, or else nanoseconds of the OS clock. */
static inline uint64_t uh_ticks(bool from_counter)
{
#if defined(UH_HAS_COUNTER)
    if (from_counter)
        return uh_cycle_counter_();
#endif
    (void)from_counter;
    return (uint64_t)uh_monotonic_ns();
}

#endif
