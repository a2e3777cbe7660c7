/* Timers: the sites of a trace, grouped by name or by name and place. */
#ifndef UH_QUERY_TIMERS_H
#define UH_QUERY_TIMERS_H

#include "query/report.h"
#include "reader/trace.h"

/* Read-only once made, so any thread may use it. */
typedef struct uh_timers {
    uint32_t *of_site;            /* the timer of each site */
    const uh_source_site **sites; /* the first site of each timer */
    uint32_t count;
} uh_timers;

/* An interlude shares a timer only with others of its kind. The caller frees the result. */
uh_timers uh_timers_new(const uh_trace *trace, bool by_site);
void uh_timers_free(uh_timers *timers);

typedef enum uh_grouping {
    UH_BY_NAME,
    UH_BY_PLACE, /* and name */
    UH_BY_FILE,
} uh_grouping;

/* The same for any array of uh_source_site in which equal texts are the same pointer. */
uh_timers uh_group_sites(const GArray *sites, uh_grouping grouping);

/* Warns of the time in the profiler's own zones, which reports show no row for. */
void uh_warn_of_profiler_time(uh_report *report, int64_t total_ns);

#endif
