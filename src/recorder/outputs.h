/* The three workers that read the process's own ring. Each is configured before it is started,
 * under UH_LOCK_CONTROL, and needs the ring to be there. */
#ifndef UH_RECORDER_OUTPUTS_H
#define UH_RECORDER_OUTPUTS_H

#include "drain/monitor/monitor.h"
#include "recorder/worker.h"

/* ---- A trace file ---- */

extern uh_worker uh_file_worker;

/* The path is read as the worker begins. */
void uh_file_configure(const char *path, bool waits);

/* The file's real name, while the worker runs. Any thread. */
const char *uh_file_path(void);

/* ---- A socket ---- */

extern uh_worker uh_socket_worker;

/* The texts are read as the worker begins. The token may be NULL. */
void uh_socket_configure(const char *address, const char *token);

/* Any thread. */
int uh_socket_port(void);
int uh_socket_peers(void);

/* ---- Figures and the log ---- */

extern uh_worker uh_monitor_worker;

/* Also while it runs. */
void uh_monitor_worker_configure(uh_monitor_options options);

/* The monitor, or NULL, for whoever holds UH_LOCK_MONITOR. It outlasts the worker, for the herald
 * to tell the last entries, until it is released; or abandoned, in a forked child. */
uh_monitor *uh_current_monitor(void);
void uh_release_monitor(void);
void uh_abandon_monitor(void);

#endif
