#include "query/query.h"

#include "query/caveats.h"

const uh_query *const uh_queries[] = {
    &uh_query_spikes,       &uh_query_frames,         &uh_query_stats,
    &uh_query_tree,         &uh_query_callers,        &uh_query_callees,
    &uh_query_memory,       &uh_query_memory_tree,    &uh_query_find,
    &uh_query_counters,     &uh_query_messages,       &uh_query_flows,
    &uh_query_timeline,     &uh_query_info,           &uh_query_sheet,
    &uh_query_strip,        &uh_query_marks,          &uh_query_zone,
    &uh_query_memory_chart, &uh_query_memory_filters, nullptr,
};

static bool has_table(const uh_field *fields, const char *key, GError **error)
{
    g_autoptr(GString) keys = g_string_new(nullptr);
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (!field->key || !field->fields)
            continue;
        if (strcmp(field->key, key) == 0)
            return true;
        g_string_append_printf(keys, "%s%s", keys->len > 0 ? ", " : "", field->key);
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--table needs one of %s, not '%s'", keys->str, key);
    return false;
}

uh_report *uh_query_run(const uh_query *query, uh_trace *trace, const uh_request *request,
                        GError **error)
{
    g_autofree bool *tracks = uh_request_tracks(request, trace, error);
    uh_question question = {trace, request, tracks, uh_report_new()};
    question.report->main_rows = query->main_rows;
    if (tracks)
        question.report->answer = query->answer(&question, error);
    question.report->fields = uh_report_fields(question.report, query->fields);
    /* Which tables there are may depend on the trace. */
    if (question.report->answer && request->table &&
        !has_table(question.report->fields, request->table, error))
        question.report->answer = nullptr;
    if (request->table)
        question.report->main_rows = request->table;
    uh_add_caveats(&question);
    return question.report;
}
