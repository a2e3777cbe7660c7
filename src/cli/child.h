/* A recording that runs in a child process, as the collector wants all of one to itself. It also
 * means that whatever becomes of the parent, the trace is ended whole. Main thread only. */
#ifndef UH_CLI_CHILD_H
#define UH_CLI_CHILD_H

#include "cli/recording.h"
#include "collect/intercom.h"

#include <signal.h>

typedef struct uh_child {
    pid_t pid;  /* 0 if there is none, or once it has ended */
    int status; /* then, as waitpid gives it */
    int fd;     /* readable when uh_child_update has news; -1 without a child */
    uh_intercom intercom;
} uh_child;

/* For a process with one thread. The child takes `mask` as its blocked signals, closes
 * `unwanted_fd`, and prints `first_line` on standard output before the program can. */
bool uh_child_start(uh_child *child, const uh_recording *recording, char **program,
                    const char *first_line, const sigset_t *mask, int unwanted_fd, GError **error);

/* The way to the settings of the programs that the child has started. Any thread may use it. */
uh_tuner uh_child_tuner(uh_child *child);

/* Takes in one piece of news: the child's end, or the path of the trace, which the caller frees. */
char *uh_child_update(uh_child *child);

#endif
