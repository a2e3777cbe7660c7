/* The choice of clock, and all that is particular to a kind of processor. Any thread. */
#ifndef UH_RECORDER_CPU_H
#define UH_RECORDER_CPU_H

#include "recorder/os.h"

/* Whether the cycle counter is fit to be the clock, given what the OS says of it. */
bool uh_counter_is_trustworthy(uh_verdict verdict);

/* The cycle counter, or else nanoseconds of the OS clock. */
uint64_t uh_ticks(bool from_counter);

#endif
