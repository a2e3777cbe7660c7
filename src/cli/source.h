/* The trace that a command reads: a file or standard input, in any supported format. */
#ifndef UH_CLI_SOURCE_H
#define UH_CLI_SOURCE_H

#include "query/request.h"
#include "reader/follower.h"
#include "writer/writer.h"

/* Opens a path, or "-". Another format is imported into a temporary file first; with `zones_only`,
 * without its arguments, counter values and messages. The caller closes the trace. */
uh_trace *uh_source_open(const char *path, bool zones_only, GError **error);

/* The same, for a trace that may still be growing. The caller frees the follower. */
uh_follower *uh_source_follow(const char *path, bool zones_only, GError **error);

/* Writes the request's window as a trace, with the threads that it names or else every track, and
 * finishes the writer. If the writer fails, its error is the cause. */
bool uh_source_copy(const char *path, const uh_request *request, uh_writer *writer, GError **error);

#endif
