/* The worker that tells the program and its user: the slow-tick log, and other workers' news. So no
 * thread that is late formats anything, and no drain waits for a console or a callback. It alone
 * shares the program's descriptors. All here is for whoever holds UH_LOCK_CONTROL. */
#ifndef UH_RECORDER_HERALD_H
#define UH_RECORDER_HERALD_H

#include "recorder/worker.h"

extern uh_worker uh_herald;

/* These two are for while the worker is not running. The first takes the hooks and the console from
 * the options, and the second opens a file, unless one is. */
void uh_herald_configure(const uh_options *options);
uh_result uh_herald_open_file(const char *path);

/* Tells news at once, on the calling thread. */
void uh_herald_tell_news(void);

/* Ends the file, and returns what went wrong with it, if anything. */
uh_result uh_herald_close_file(void);

/* In a forked child: lets go of the parent's file. */
void uh_herald_forked(void);

#endif
