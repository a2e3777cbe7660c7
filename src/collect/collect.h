/* The collector: runs a program, and drains the rings of all its processes from outside, so that
 * what they recorded survives however they end. Once in a process, on its only thread. */
#ifndef UH_COLLECT_COLLECT_H
#define UH_COLLECT_COLLECT_H

#include "drain/ledger.h"

#include <glib.h>

/* What the collector tells its caller while it runs. */
typedef struct uh_collect_hooks {
    /* The first program has connected. Returns 0, or an errno value that ends the recording. */
    int (*connected)(void *context);

    /* The writer has failed, and the program runs on without being recorded. */
    void (*failed)(void *context, int error);

    /* Something that the user should know. */
    void (*remark)(const char *text);

    void *context;

    int intercom_fd; /* its end of the line in collect/intercom.h, or -1 */
} uh_collect_hooks;

typedef struct uh_collect_result {
    int exit_status;    /* as a shell would give it */
    unsigned processes; /* that were recorded */
    unsigned refused;   /* processes that could not be, each with a remark */
    uh_recorded recorded;
} uh_collect_result;

/* Returns once the program and those it left behind have ended, or the user has asked to stop, with
 * the writer finished. Fails only if the program could not be started. `flush_ns` is the drain's.
 */
bool uh_collect(char **arguments, uh_writer *writer, int64_t flush_ns,
                const uh_collect_hooks *hooks, uh_collect_result *result, GError **error);

#endif
