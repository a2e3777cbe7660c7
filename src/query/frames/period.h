/* How well a periodic loop keeps its time. docs/reports.md defines each figure. */
#ifndef UH_QUERY_FRAMES_PERIOD_H
#define UH_QUERY_FRAMES_PERIOD_H

#include "query/frames/series.h"
#include "query/stats/distribution.h"

/* If the series is not periodic, the text is NULL and the figures are absent. */
typedef struct uh_period {
    const char *missed_text;
    int64_t period_ns;
    uh_distribution jitter;
    int64_t missed; /* the next two together */
    int64_t ended_late;
    int64_t skipped;
    uh_rows worst; /* of the frames that ended late */
} uh_period;

extern const uh_field uh_period_fields[], uh_miss_fields[];

/* Judges the frames that are shown, which usually last `median_ns`, and lists the `listed` worst.
 * The report owns the result. */
uh_period uh_find_period(const uh_question *question, uh_frame_reader *reader, int64_t median_ns,
                         size_t listed);

#endif
