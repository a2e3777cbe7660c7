#include "drain/timebase.h"

#include "drain/host.h"

#include <stdlib.h>

enum {
    /* Another core's counter may be a little ahead of the drain's. */
    SKEW_TICKS = 1 << 20,

    /* A jump is at least this long, once the pace has been watched for as long. */
    JUMP_NS = 100000000,

    STEP_SAMPLES = 512,
    STEP_JITTER_TICKS = 2, /* a step that is no whole number of ticks comes out one more or less */
    STEP_MEASURING_NS = 200000,
    COARSEST_STEP_NS = 100,
};

uh_reading uh_read_clocks(int64_t origin_ns)
{
    /* An interrupt between the two clocks would bend the mapping; the quickest try had none. */
    uh_reading best = {0};
    uint64_t quickest = UINT64_MAX;
    for (int try = 0; try < 3; try++) {
        uint64_t before = uh_ordered_ticks();
        int64_t ns = uh_monotonic_ns();
        uint64_t taken = uh_ordered_ticks() - before;
        if (taken < quickest) {
            quickest = taken;
            best = (uh_reading){before + taken / 2, ns - origin_ns};
        }
    }
    return best;
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A counter that moves in steps gives differences in narrow bunches, one step apart. */
double uh_step_of(uint64_t *differences, size_t count)
{
    qsort(differences, count, sizeof *differences, ascending);
    double step = 0;
    double previous_middle = -1;
    for (size_t first = 0, end; first < count; first = end) {
        double sum = (double)differences[first];
        for (end = first + 1; end < count; end++) {
            if (differences[end] - differences[end - 1] > STEP_JITTER_TICKS)
                break;
            sum += (double)differences[end];
        }
        if (differences[end - 1] - differences[first] > STEP_JITTER_TICKS)
            return 1;
        double middle = sum / (double)(end - first);
        if (previous_middle >= 0 && (step == 0 || middle - previous_middle < step))
            step = middle - previous_middle;
        previous_middle = middle;
    }
    return step > 0 ? step : 1;
}

uint32_t uh_measure_step(void)
{
    uh_reading from = uh_read_clocks(0);
    uint64_t differences[STEP_SAMPLES];
    for (size_t i = 0; i < STEP_SAMPLES; i++) {
        uint64_t before = uh_ordered_ticks();
        for (volatile size_t spin = 0; spin < i; spin++)
            continue;
        differences[i] = uh_ordered_ticks() - before;
    }
    double ticks = uh_step_of(differences, STEP_SAMPLES);

    uh_reading to;
    do
        to = uh_read_clocks(0);
    while (to.ns - from.ns < STEP_MEASURING_NS);
    if (to.ticks <= from.ticks)
        return 1;
    double step_ns = ticks * (double)(to.ns - from.ns) / (double)(to.ticks - from.ticks);
    return step_ns >= 1.5 && step_ns < COARSEST_STEP_NS ? (uint32_t)(step_ns + 0.5) : 1;
}

void uh_timebase_start(uh_timebase *timebase, uh_reading first, uint32_t unit_ns)
{
    timebase->unit_ns = unit_ns;
    timebase->first = first;
    timebase->count = 0;
}

/* Reading 0 is the latest. Before those that are still kept comes the first of all. */
static uh_reading reading_at(const uh_timebase *timebase, uint64_t age)
{
    if (age >= timebase->count || age >= UH_READINGS)
        return timebase->first;
    return timebase->recent[(timebase->count - 1 - age) % UH_READINGS];
}

static bool runs_ahead(uh_reading first, uh_reading latest, uh_reading reading)
{
    if (latest.ns - first.ns < JUMP_NS)
        return false;
    double ns_per_tick = (double)(latest.ns - first.ns) / (double)(latest.ticks - first.ticks);
    return (double)(reading.ticks - latest.ticks) * ns_per_tick >
           2 * (double)(reading.ns - latest.ns) + JUMP_NS;
}

void uh_timebase_extend(uh_timebase *timebase, uh_reading reading)
{
    uh_reading latest = reading_at(timebase, 0);
    timebase->jumped |= reading.ticks > latest.ticks ? runs_ahead(timebase->first, latest, reading)
                                                     : latest.ticks - reading.ticks > SKEW_TICKS;
    if (reading.ticks > latest.ticks)
        timebase->recent[timebase->count++ % UH_READINGS] = reading;
    else if (latest.ticks - reading.ticks > SKEW_TICKS) /* it was reset, as some are by a suspend */
        uh_timebase_start(timebase, reading, timebase->unit_ns);
}

int64_t uh_timebase_now(const uh_timebase *timebase)
{
    return reading_at(timebase, 0).ns / timebase->unit_ns;
}

static uh_stretch stretch_from(const uh_timebase *timebase, uh_reading from, uint64_t length,
                               int64_t ns)
{
    double unit_ns = timebase->unit_ns;
    return (uh_stretch){from.ticks, length, from.ns / timebase->unit_ns,
                        (double)(from.ns % timebase->unit_ns) / unit_ns,
                        (double)ns / unit_ns / (double)length};
}

bool uh_timebase_find(const uh_timebase *timebase, uint64_t ticks, uh_stretch *stretch)
{
    /* Outside the readings, time stands still. */
    uh_reading later = reading_at(timebase, 0);
    if (ticks >= later.ticks) {
        *stretch = stretch_from(timebase, (uh_reading){ticks, later.ns}, 1, 0);
        return ticks - later.ticks <= SKEW_TICKS;
    }
    if (ticks < timebase->first.ticks) {
        *stretch = stretch_from(timebase, (uh_reading){ticks, timebase->first.ns}, 1, 0);
        return true;
    }
    for (uint64_t age = 1;; age++) {
        uh_reading earlier = reading_at(timebase, age);
        if (earlier.ticks <= ticks) {
            *stretch =
                stretch_from(timebase, earlier, later.ticks - earlier.ticks, later.ns - earlier.ns);
            return true;
        }
        later = earlier;
    }
}
