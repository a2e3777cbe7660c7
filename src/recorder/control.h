/* Starting and stopping: what the environment and the program ask for, at its start, after a fork
 * and at its end. Any thread; most of these take UH_LOCK_CONTROL. */
#ifndef UH_RECORDER_CONTROL_H
#define UH_RECORDER_CONTROL_H

#include "unhitch.h"

/* Starts what the environment asks for, unless that is done. The thread's cursor must be busy. */
void uh_control_decide(void);

/* As the functions of unhitch/control.h. */
uh_result uh_control_start(const uh_options *options);
uh_result uh_control_stop(void);
void uh_control_flush(void);
uh_status uh_control_status(void);

/* The process's part of uh_thread_prepare. */
void uh_control_prefault(void);

/* The module that leads is about to go: at exit or, unless it `stays`, maybe by dlclose. */
void uh_control_unloading(bool stays);

#endif
