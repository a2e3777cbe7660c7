/* What is missing from a trace or was repaired in it, put into words once for every report. */
#ifndef UH_QUERY_CAVEATS_H
#define UH_QUERY_CAVEATS_H

#include "query/query.h"

enum {
    UH_WARNINGS_OF_A_KIND = 5 /* after which the rest are only counted */
};

/* Warns of whatever bears on the question's window and tracks. Call it after scanning, which is
 * when damage comes to light. */
void uh_add_caveats(const uh_question *question);

const char *uh_gap_reason_text(uh_gap_reason reason);

/* What a tally counts, if that is a fault in the program or its trace; otherwise NULL. */
const char *uh_anomaly_text(uh_tally_kind kind);

/* The sum of the tallies of one kind, and of all that are anomalies. */
int64_t uh_tally_total(const uh_trace *trace, uh_tally_kind kind);
int64_t uh_anomaly_total(const uh_trace *trace);

/* Adds two amounts from a file, which are below UH_MAX_TIME, so that the sum is too. */
static inline int64_t uh_add_amounts(int64_t a, int64_t b)
{
    return uh_min(a + b, UH_MAX_TIME - 1);
}

#endif
