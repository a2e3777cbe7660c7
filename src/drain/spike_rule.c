#include "drain/spike_rule.h"

#include <string.h>

enum {
    FEWEST_FRAMES = 3
};

/* A spike passes all three tests of one of these. */
static const struct {
    double ratio; /* to the typical frame */
    int64_t excess_ns;

    /* Its distance past the upper quartile, in distances from the median to that quartile.
     * Quartiles do not move until a quarter of the frames are slow, so spikes do not hide each
     * other. */
    double fence;
} standards[] = {
    /* More than steady noise of 10% ever gives, and more than any interrupt costs. */
    {1.6, 20000, 4},
    /* Among frames that hardly vary, less will do, if it is enough to be seen. */
    {1.25, 4000000, 20},
};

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
    for (size_t i = 0; i < sizeof standards / sizeof *standards; i++) {
        if ((double)duration_ns >= standards[i].ratio * (double)typical_ns &&
            duration_ns - typical_ns >= standards[i].excess_ns &&
            (double)(duration_ns - quartile_ns) >=
                standards[i].fence * (double)(quartile_ns - typical_ns))
            return true;
    }
    return false;
}
