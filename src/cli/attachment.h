/* Copying the trace of a listening program to a writer. Once in a process, on its only thread. */
#ifndef UH_CLI_ATTACHMENT_H
#define UH_CLI_ATTACHMENT_H

#include "cli/contact.h"
#include "collect/collect.h"

/* As uh_collect: returns once the program has ended or the user has asked to stop, or after
 * `duration_ns` unless that is 0, with the writer finished. Fails only if no trace has begun. */
bool uh_attach(const uh_contact *contact, int64_t duration_ns, uh_writer *writer,
               const uh_collect_hooks *hooks, uh_collect_result *result, GError **error);

#endif
