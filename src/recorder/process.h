/* The recorder's state in a process: whether it records, into which ring, and its catalog.
 *
 * Any thread may call these, once it has made its cursor busy: they take a lock, which a signal
 * handler on the same thread must not try for again. */
#ifndef UH_RECORDER_PROCESS_H
#define UH_RECORDER_PROCESS_H

#include "format/record.h"
#include "format/ring.h"

/* Constant from when it is first returned until the process forks. */
typedef struct uh_recording {
    uh_ring *ring;
    bool uses_counter;
    bool waits; /* a thread that finds the ring full may wait for room */
} uh_recording;

/* The recording, which the first call starts if the environment asks for one. NULL if there is
 * none, or it is over. */
const uh_recording *uh_process_recording(void);

/* Whether the drain has closed the ring or died. If so, recording is now off. */
bool uh_process_abandoned(void);

/* Counts an event as dropped. This one takes no lock, and so needs no busy cursor. */
void uh_process_count_loss(void);

/* A serial number for a thread. */
uint32_t uh_process_admit_thread(void);

/* Registers a site, if it is new, and returns its id. `kind` is a uh_site_kind or UH_SITE_KEY. */
uint32_t uh_process_site(uh_site *site, int kind);

void uh_process_label(const char *key, const char *value);

#endif
