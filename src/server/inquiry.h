/* An inquiry: a query, and all that a URL's parameters ask of it. One thread at a time. */
#ifndef UH_SERVER_INQUIRY_H
#define UH_SERVER_INQUIRY_H

#include "export/report_writer.h"
#include "server/reply.h"

typedef struct uh_inquiry {
    const uh_query *query;
    uh_request request;
    uh_report_writer *writer;
    const char *type; /* of the content that the writer makes */
    GString *key;     /* inquiries with equal keys ask for the same bytes */

    /* Its own: for each parameter, the texts that the request borrows. */
    GHashTable *values;
} uh_inquiry;

/* Reads a request's parameters as the query declares them. The result outlasts the connection, and
 * the caller frees it. Returns NULL if one is unknown or bad. */
uh_inquiry *uh_inquiry_read(const uh_query *query, uh_connection *connection, GError **error);

void uh_inquiry_free(uh_inquiry *inquiry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_inquiry, uh_inquiry_free)

#endif
