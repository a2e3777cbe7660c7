/* A thread's part in recording: claiming blocks, and writing the events that are not inlined.
 * Each function is about the calling thread. */
#ifndef UH_RECORDER_THREAD_H
#define UH_RECORDER_THREAD_H

#include "recorder/process.h"

/* A thread's stay in the library, during which its cursor is busy. */
typedef struct uh_visit {
    const uh_recording *recording;
    int saved_errno;
} uh_visit;

/* Returns false, with nothing to undo, if there is no recording or the thread is in the library
 * already, as it may be under a signal handler. That event is counted as lost. */
bool uh_thread_enter(uh_visit *visit);
void uh_thread_leave(const uh_visit *visit);

/* These need a visit. They wait for room or drop the event, as the design's rules say. */
void uh_thread_write_edge(const uh_visit *visit, uint32_t site, uh_edge_kind kind);
void uh_thread_write_long(const uh_visit *visit, uint32_t site, uh_payload_type type,
                          uh_span payload);
void uh_thread_rename(const uh_visit *visit, const char *name);

/* Keeps this thread out of the recording for good. */
void uh_thread_mute(void);

/* Arranges for the exit of every thread to be recorded. Once in a process. */
bool uh_thread_watch_exits(void);

/* The library is about to go, at exit or by dlclose. */
void uh_thread_unloading(void);

/* In a forked child: forgets the parent's block. */
void uh_thread_forked(void);

#endif
