/* A reader of the process's own ring: its seat there, its drain and, for a trace, its writer.
 * One worker's thread. Zeroed, it is closed. */
#ifndef UH_RECORDER_TAP_H
#define UH_RECORDER_TAP_H

#include "drain/drain.h"

typedef struct uh_tap {
    uh_drain *drain; /* NULL while it is closed */
    uh_writer *writer;
    uh_seat seat;
} uh_tap;

/* These return false if memory or seats run out. Threads wait for a tap that is `awaited`. */
bool uh_tap_open(uh_tap *tap, uh_receiver receiver, int64_t flush_ns, bool awaited);
bool uh_tap_open_trace(uh_tap *tap, uh_sink sink, bool awaited);

/* Takes what is left, and finishes the receiver. Returns its error, or 0 if it was closed. */
int uh_tap_close(uh_tap *tap);

/* Takes the compressor of all traces from these options. Only while no tap is open. */
void uh_taps_configure(const uh_options *options);

#endif
