/* UNHITCH_OUTPUT: the process drains its own ring into a file, on a thread of the recorder's.
 * There is one output in a process, and its callers take turns. */
#ifndef UH_RECORDER_OUTPUT_H
#define UH_RECORDER_OUTPUT_H

#include "format/ring.h"

/* Starts the file, or one with a number in its name if it exists, and returns the ring, which stays
 * mapped. On failure it says why on standard error, and returns NULL. */
uh_ring *uh_output_start(const char *path, const uh_ring_origin *origin);

/* Writes what is left and ends the file. */
void uh_output_finish(void);

/* In a forked child: lets go of the parent's file and ring. */
void uh_output_disown(void);

#endif
