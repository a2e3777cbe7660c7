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

/* False once it is known that nothing is recorded. Relaxed, as the flag guards no data. */
static inline bool uh_process_is_active(void)
{
    return __atomic_load_n(&uh_active_, __ATOMIC_RELAXED);
}

/* The recording, which the first call starts if the environment asks for one. NULL if there is
 * none, or it is over. */
const uh_recording *uh_process_recording(void);

/* Whether the drain has closed the ring or died. If so, recording is now off. */
bool uh_process_abandoned(void);

/* Counts an event that found its thread's cursor busy. It takes no lock. */
void uh_process_count_intruder(void);

/* A serial number for a thread. */
uint32_t uh_process_admit_thread(void);

/* Registers a site, if it is new, and returns its id. `kind` is a uh_site_kind or UH_SITE_KEY. */
uint32_t uh_process_site(uh_site *site, int kind);

/* The library is about to go, at exit or by dlclose. This one needs no busy cursor. */
void uh_process_unloading(void);

#endif
