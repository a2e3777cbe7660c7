/* The events that are not inlined, and which of them a pause or a category hides.
 *
 * Each function is about the calling thread, and first heeds the environment if nobody has. An
 * event that comes while the thread is recording another, as from a signal handler, is counted as
 * lost. */
#ifndef UH_RECORDER_EVENTS_H
#define UH_RECORDER_EVENTS_H

#include "recorder/process.h"

void uh_record_edge(uh_site *site, uh_edge_kind kind);

/* `site` is NULL for the types that have none. Hiding sets the detail of a crossing, and a setting
 * may override a budget. */
void uh_record_long(uh_site *site, uh_payload_type type, uh_span payload);

/* The words are as format/ring.h says, less the id of `to_heap`, which only a promotion has. A
 * pause hides none of these, since a heap whose frees were missing would seem to leak. */
void uh_record_memory(uh_site *heap, uh_payload_type type, const uint64_t *words, size_t count,
                      uh_site *to_heap);

/* To a fiber, whose name may be NULL; or, for NULL, back to the thread. */
void uh_record_switch(const void *fiber, const char *name);

/* As uh_thread_name and uh_thread_prepare. */
void uh_record_name(const char *name);
void uh_prepare_thread(void);

/* The ring, or NULL if nothing is recorded. */
uh_ring *uh_recording_ring(void);

/* The thread ends; or the library does, so that it may not get to say so. */
void uh_record_exit(void);
void uh_record_farewell(void);

/* Makes the cursor busy, and returns its state before, which uh_cursor_restore takes. */
uint32_t uh_cursor_suspend(void);
void uh_cursor_restore(uint32_t state);

#endif
