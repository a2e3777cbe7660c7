/* The program that the collector launches, with all its descendants, and the signals that ask the
 * collector to stop. One family in a process, on its only thread. */
#ifndef UH_COLLECT_FAMILY_H
#define UH_COLLECT_FAMILY_H

#include <glib.h>
#include <signal.h>
#include <sys/types.h>

typedef struct uh_family {
    int signal_fd; /* readable when uh_family_update has news */
    pid_t program; /* 0 once it has ended */
    int status;    /* then, as waitpid gives it */
    bool anyone_left;
    int stop_signal;   /* the latest that asked to stop, or 0 */
    int stop_requests; /* signals that come together are one request */

    /* On the monotonic clock. */
    int64_t requested_ns; /* the latest request */
    int64_t updated_ns;
} uh_family;

/* Fills in the signals that ask a command to stop. */
void uh_stop_signals(sigset_t *signals);

/* Blocks those signals, and returns a descriptor from which to read them, which the caller closes.
 * `before` gets the mask that was, unless it is NULL. */
int uh_watch_stop_signals(sigset_t *before);

/* Starts the program with one more variable in its environment. From here on the signals that would
 * end this process are only counted, and passed on. */
bool uh_family_launch(uh_family *family, char **arguments, const char *variable, const char *value,
                      GError **error);

/* Takes in the signals and deaths so far, without waiting. After a request to stop it must be
 * called often, as that is how it tells when the next signal came. */
void uh_family_update(uh_family *family);

/* Whether a process gets the signals that ask to stop, as one in a session of its own does not. */
bool uh_family_hears(pid_t pid);

#endif
