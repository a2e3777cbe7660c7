/* Writing a window of a trace in another format, as a stream. docs/export.md describes them. */
#ifndef UH_EXPORT_EXPORT_H
#define UH_EXPORT_EXPORT_H

#include "export/outlet.h"
#include "query/query.h"

typedef struct uh_exporter {
    const char *name;
    const char *ending; /* of its files' names, or NULL if none tells it from the others */
    bool zones_only;    /* as for a query */
    bool has_async;     /* it tells async spans from zones, so it takes them unasked */

    /* Fails only before it has written anything. The outlet keeps its own errors. */
    bool (*write)(const uh_question *question, uh_outlet *outlet, GError **error);
} uh_exporter;

extern const uh_exporter uh_exporter_chrome, uh_exporter_folded, uh_exporter_folded_memory,
    uh_exporter_csv;

/* All of them, ending in NULL. */
extern const uh_exporter *const uh_exporters[];

/* As uh_query_run, but the report has only warnings. The caller finishes the outlet. */
uh_report *uh_export(const uh_exporter *exporter, uh_trace *trace, const uh_request *request,
                     uh_outlet *outlet, GError **error);

#endif
