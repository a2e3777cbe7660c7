/* A survey goes through a trace's allocations, in parallel and with no table of what is live.
 *
 * Each event becomes lives (lives.h): the one that was counted so far, to be taken back, and the
 * one that holds from now on. So whatever a visitor adds up, times the sign, is in the end the sum
 * over each allocation's whole life. The question's report owns a survey and its sieves. */
#ifndef UH_QUERY_MEMORY_SURVEY_H
#define UH_QUERY_MEMORY_SURVEY_H

#include "query/memory/sieve.h"
#include "query/query.h"
#include "reader/heap_blocks.h"
#include "reader/scan.h"

/* A point between two events, in the order of time and then of the survey's blocks. */
typedef struct uh_moment {
    int64_t time_ns;
    int64_t rank; /* of the event before it, or -1 if it precedes all at that time */
} uh_moment;

typedef struct uh_survey {
    const uh_question *question;
    uh_trace *trace;
    uh_window window;     /* it ends just after the trace, at the latest */
    uh_stack_table table; /* whose origins have their zones for a stack, if need be */
    uh_sieve *selection;  /* of the request's filter and threads */
    GPtrArray *sieves;    /* all that it has made, that one included */

    /* These are set by uh_survey_prepare. */
    GPtrArray *blocks;
    bool splits_lives; /* a promotion ends one life and begins another */
    uh_moment peak;
    bool peak_is_own; /* it is the selection's, rather than that of all allocations */
} uh_survey;

extern const uh_parameter uh_parameter_filter, uh_parameter_zones;

/* Fails if the request's filter is malformed, or the trace has ended without any memory in it. */
uh_survey *uh_survey_new(const uh_question *question, GError **error);

/* One more sieve, for the text of an option. Returns NULL if that is malformed. */
uh_sieve *uh_survey_add_sieve(uh_survey *survey, const char *option, const char *text,
                              GError **error);

/* Comes after the last sieve, and before scans. It finds the peak if that is wanted or needed. */
void uh_survey_prepare(uh_survey *survey, bool wants_peak);

/* Calls `work` with the index of each block, from up to uh_worker_count threads at once. */
static inline void uh_survey_scan(const uh_survey *survey, uh_work *work, void *context)
{
    uh_parallel(survey->trace, survey->blocks->len, uh_worker_count(), work, context);
}

#endif
