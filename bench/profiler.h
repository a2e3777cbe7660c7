/* The profiler under test, so that one source gives the same workload for each. */
#ifndef BENCH_PROFILER_H
#define BENCH_PROFILER_H

#ifdef BENCH_TRACY

#include <tracy/Tracy.hpp>

#define ZONE(name) ZoneScopedN(name)
/* A frame is a zone in unhitch, so it is one here too, and the counts agree. */
#define FRAME(name)                                                                                \
    FrameMark;                                                                                     \
    ZoneScopedN(name)
#define COLLECTOR_READY() TracyIsConnected

#else

#include <unhitch.h>

#define ZONE(name) UH_ZONE(name)
#define FRAME(name) UH_FRAME(name, 0)
#define COLLECTOR_READY() 1

#endif
#endif
