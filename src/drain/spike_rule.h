/* The rule that says whether a frame is a spike. Any thread. */
#ifndef UH_DRAIN_SPIKE_RULE_H
#define UH_DRAIN_SPIKE_RULE_H

#include "drain/usual.h"

#include <stdbool.h>

/* Up to UH_NEIGHBOURHOOD successive frames, with the one to judge in their middle if it can be. */
typedef struct uh_neighbourhood {
    const int64_t *durations_ns;
    const int64_t *pauses_ns; /* since the end of the frame before; 0 where that is unknown */
    size_t count;
    size_t at;
} uh_neighbourhood;

/* The time that a frame lost. One part at least is a clear outlier. */
typedef struct uh_loss {
    int64_t excess_ns; /* by lasting longer than the typical frame */
    int64_t late_ns;   /* by starting late */
} uh_loss;

/* Whether the frame lost time and, lateness included, is over its budget unless that is 0. */
bool uh_is_spike(const uh_neighbourhood *around, int64_t budget_ns, uh_loss *loss);

/* Whether a time is, within a twentieth of one, a whole number of periods. */
bool uh_is_on_the_beat(int64_t time_ns, int64_t period_ns);

#endif
