#include "drain/spike_rule.h"

#include <string.h>

enum {
    FEWEST_FRAMES = 3,

    /* Less than this is what any interrupt costs, however short the frames are. */
    SMALLEST_EXCESS_NS = 20000,
};

/* A spike must be this much longer than the typical frame, which steady noise of 10% never is... */
static const double smallest_ratio = 1.6;

/* ...and stand out from frames that vary a lot. It must be this many times the distance from the
 * median to the upper quartile, past that quartile. Quartiles do not move until a quarter of the
 * frames are slow, so spikes do not hide each other. */
static const double fence_width = 4;

static size_t position_of(const uh_neighbourhood *around, int64_t duration_ns)
{
    size_t shorter = 0;
    for (size_t i = 0; i < around->count; i++)
        shorter += around->durations_ns[i] < duration_ns;
    return shorter;
}

void uh_neighbourhood_add(uh_neighbourhood *around, int64_t duration_ns)
{
    size_t position = position_of(around, duration_ns);
    int64_t *slot = &around->durations_ns[position];
    memmove(slot + 1, slot, (around->count++ - position) * sizeof *slot);
    *slot = duration_ns;
}

void uh_neighbourhood_remove(uh_neighbourhood *around, int64_t duration_ns)
{
    size_t position = position_of(around, duration_ns);
    int64_t *slot = &around->durations_ns[position];
    memmove(slot, slot + 1, (--around->count - position) * sizeof *slot);
}

int64_t uh_typical_duration(const uh_neighbourhood *around)
{
    return around->durations_ns[(around->count - 1) / 2];
}

bool uh_is_spike(const uh_neighbourhood *around, int64_t duration_ns, int64_t budget_ns)
{
    if (around->count < FEWEST_FRAMES || duration_ns <= budget_ns)
        return false;
    int64_t typical_ns = uh_typical_duration(around);
    int64_t quartile_ns = around->durations_ns[(around->count - 1) * 3 / 4];
    return duration_ns - typical_ns >= SMALLEST_EXCESS_NS &&
           (double)duration_ns >= smallest_ratio * (double)typical_ns &&
           (double)(duration_ns - quartile_ns) >= fence_width * (double)(quartile_ns - typical_ns);
}
