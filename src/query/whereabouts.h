/* Where and when something happened, in the terms of the source and of the program's logs. */
#ifndef UH_QUERY_WHEREABOUTS_H
#define UH_QUERY_WHEREABOUTS_H

#include "query/report.h"
#include "reader/trace.h"

/* A place in the source. Its fields are absent if the site has none. */
typedef struct uh_place {
    const char *text; /* short, for people: "world.c:120" */
    const char *file;
    int64_t line;
} uh_place;

/* The fields of a row's member `place`. */
#define UH_PLACE_FIELDS(owner)                                                                     \
    UH_FIELD(owner, place.text, nullptr, "site", TEXT),                                            \
        UH_FIELD(owner, place.file, "file", nullptr, TEXT),                                        \
        UH_FIELD(owner, place.line, "line", nullptr, NUMBER)

/* The report owns the texts that these give. */
uh_place uh_place_of(uh_report *report, const uh_source_site *site);

/* A time in the trace as an ISO 8601 date in UTC, or NULL if the trace has no wall clock. */
const char *uh_wall_time_text(uh_report *report, const uh_trace *trace, int64_t time_ns);

#endif
