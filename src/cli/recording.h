/* Recording a program to a file, as `record`, `attach` and `view` do. Once in a process, on its
 * only thread. */
#ifndef UH_CLI_RECORDING_H
#define UH_CLI_RECORDING_H

#include "cli/contact.h"
#include "cli/memory_options.h"

/* Who looks at the trace while it is written. */
typedef struct uh_onlooker {
    void (*starting)(void *context); /* all is ready, and the program is about to run */
    void (*published)(void *context, const char *path); /* the trace is there, and opens */
    void *context;
    int intercom_fd; /* as in uh_collect_hooks */
} uh_onlooker;

/* What the user has asked for. Zeroed, it holds the defaults. */
typedef struct uh_recording {
    char *output;
    gboolean force;
    char **labels;
    uh_memory_options memory;

    /* For a program that runs already. */
    uh_contact contact;
    char *duration;
} uh_recording;

/* These add the options that set a recording to an array of GOptionEntry. */
void uh_add_recording_options(GArray *options, uh_recording *recording);
void uh_add_attaching_options(GArray *options, uh_recording *recording);

void uh_recording_clear(uh_recording *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(uh_recording, uh_recording_clear)

/* Runs the program or, if that is NULL, joins the recording's contact. Says what became of the
 * trace, and returns the command's exit status. `onlooker` may be NULL. */
int uh_record_program(const uh_recording *recording, char **program, const uh_onlooker *onlooker);

#endif
