#include "query/query.h"

#include "query/caveats.h"

const uh_query *const uh_queries[] = {
    &uh_query_spikes,  &uh_query_frames, &uh_query_stats,    &uh_query_tree,     &uh_query_callers,
    &uh_query_callees, &uh_query_find,   &uh_query_counters, &uh_query_messages, &uh_query_timeline,
    &uh_query_info,    &uh_query_strip,  &uh_query_marks,    &uh_query_zone,     NULL,
};

uh_report *uh_query_run(const uh_query *query, uh_trace *trace, const uh_request *request,
                        GError **error)
{
    g_autofree bool *tracks = uh_request_tracks(request, trace, error);
    uh_question question = {trace, request, tracks, uh_report_new()};
    question.report->main_rows = query->main_rows;
    if (tracks)
        question.report->answer = query->answer(&question, error);
    uh_add_caveats(&question);
    return question.report;
}
