#include "export/export.h"

#include "query/caveats.h"

const uh_exporter *const uh_exporters[] = {&uh_exporter_chrome, &uh_exporter_folded,
                                           &uh_exporter_folded_memory, &uh_exporter_csv, nullptr};

uh_report *uh_export(const uh_exporter *exporter, uh_trace *trace, const uh_request *request,
                     uh_outlet *outlet, GError **error)
{
    uh_request widened = *request;
    widened.async |= exporter->has_async;
    g_autofree bool *tracks = uh_request_tracks(&widened, trace, error);
    uh_question question = {trace, request, tracks, uh_report_new()};
    if (tracks && exporter->write(&question, outlet, error))
        question.report->answer = exporter;
    uh_add_caveats(&question);
    return question.report;
}
