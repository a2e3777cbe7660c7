/* The peak of live bytes, which alone takes the events in order of time, across all processes. */
#ifndef UH_QUERY_MEMORY_PEAK_H
#define UH_QUERY_MEMORY_PEAK_H

#include "query/memory/survey.h"

/* The first moment in a window at which the most is live, of what a sieve accepts. That must not
 * depend on an allocation's fate. On the report's thread. */
uh_moment uh_find_peak(const uh_survey *survey, const uh_sieve *sieve, uh_window window);

#endif
