/* What the recorder's files for Windows share. Any thread. */
#ifndef UH_RECORDER_OS_WINDOWS_H
#define UH_RECORDER_OS_WINDOWS_H

#include "recorder/os.h"
#include "writer/system_windows.h"

/* For the loader to call as a thread ends. */
void uh_on_thread_exit(void);

/* Sees to it that this copy's module is still there when its threads run, and that `exit` stops the
 * recording while they live. Under UH_LOCK_CONTROL. */
void uh_prepare_for_workers(void);

#endif
