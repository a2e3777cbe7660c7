/* The queries. Each is declared once, and its flags, help and output come from that declaration. */
#ifndef UH_QUERY_QUERY_H
#define UH_QUERY_QUERY_H

#include "query/report.h"
#include "query/request.h"

/* All that a query is given. */
typedef struct uh_question {
    uh_trace *trace;
    const uh_request *request;
    const bool *tracks; /* by id, those that the request is about */
    uh_report *report;
} uh_question;

typedef struct uh_query {
    const char *name;
    const char *summary;
    const uh_parameter *const *parameters; /* ends in NULL */
    const uh_field *fields;                /* of the answer */
    const char *main_rows;                 /* the report's, unless the answer changes them */
    bool zones_only;                       /* it reads no arguments, counters or messages */
    bool unlisted; /* it is for programs to draw from, so the help leaves it out */

    /* Returns the answer, which the report owns, or NULL with an error. */
    const void *(*answer)(const uh_question *question, GError **error);
} uh_query;

extern const uh_query uh_query_info, uh_query_frames, uh_query_spikes, uh_query_stats,
    uh_query_tree, uh_query_callers, uh_query_callees, uh_query_find, uh_query_counters,
    uh_query_messages, uh_query_flows, uh_query_timeline, uh_query_sheet, uh_query_strip,
    uh_query_marks, uh_query_zone, uh_query_memory, uh_query_memory_tree, uh_query_memory_chart,
    uh_query_memory_filters;

/* All of them, ending in NULL. */
extern const uh_query *const uh_queries[];

/* Answers, with warnings of all that is missing from the answer. The caller frees the report. On
 * error it has no answer, but its warnings may tell why. */
uh_report *uh_query_run(const uh_query *query, uh_trace *trace, const uh_request *request,
                        GError **error);

static inline const uh_field *uh_fields_of(const uh_query *query, const uh_report *report)
{
    return report->fields ? report->fields : query->fields;
}

#endif
