#include "recorder/cpu.h"

#include "drain/host.h"

#if defined(UH_HAS_COUNTER)

/* Whether the counter keeps its rate through changes of frequency and through sleep states. */
#define POWER_LEAF 0x80000007U
#define INVARIANT_BIT (1U << 8)

#if defined(_MSC_VER)
/* Every processor that runs Windows 10 has the leaf. */
static bool is_invariant(void)
{
    int registers[4];
    __cpuid(registers, (int)POWER_LEAF);
    return (unsigned)registers[3] & INVARIANT_BIT;
}
#elif defined(__x86_64__)
#include <cpuid.h>

static bool is_invariant(void)
{
    unsigned a, b, c, d;
    return __get_cpuid(POWER_LEAF, &a, &b, &c, &d) && (d & INVARIANT_BIT);
}
#else
/* The architecture demands it of the generic timer. */
static bool is_invariant(void)
{
    return true;
}
#endif

/* Watches the counter for a moment: it must move, and only forward. */
static bool behaves(void)
{
    enum {
        WATCH_NS = 20000
    };
    uint64_t first = uh_ordered_ticks();
    uint64_t previous = first;
    for (int64_t end_ns = uh_monotonic_ns() + WATCH_NS; uh_monotonic_ns() < end_ns;) {
        uint64_t ticks = uh_ordered_ticks();
        if (ticks < previous)
            return false;
        previous = ticks;
    }
    return uh_ordered_ticks() > first;
}

bool uh_counter_is_trustworthy(uh_verdict verdict)
{
    /* Hypervisors often hide the processor's promise, so the kernel's own test comes first. */
    return (verdict == UH_NO_OPINION ? is_invariant() : verdict == UH_TRUSTED) && behaves();
}

#else

bool uh_counter_is_trustworthy(uh_verdict verdict)
{
    (void)verdict;
    return false;
}

#endif
