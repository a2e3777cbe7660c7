/* A thread's part in recording: filling blocks with the events that are not inlined.
 * Each function is about the calling thread. */
#ifndef UH_RECORDER_THREAD_H
#define UH_RECORDER_THREAD_H

#include "recorder/process.h"

/* Records an event, waiting for room or dropping it as the design's rules say. `kind` is a
 * uh_edge_kind, or UH_EVENT_LONG with a payload, or 0 only to start the recording. An event that
 * comes while the thread is recording another, as from a signal handler, is counted as lost. */
void uh_thread_record(uh_site *site, uint32_t kind, uh_payload_type type, uh_span payload);

/* Makes the cursor busy, and returns its state before, which uh_thread_resume takes. */
uint32_t uh_thread_suspend(void);
void uh_thread_resume(uint32_t state);

/* Keeps this thread out of the recording for good. */
void uh_thread_mute(void);

/* Arranges for the exit of every thread to be recorded. Once in a process. */
bool uh_thread_watch_exits(void);

/* The library is about to go, at exit or by dlclose. */
void uh_thread_unloading(void);

/* In a forked child, while suspended: forgets the parent's block. */
void uh_thread_forked(void);

#endif
