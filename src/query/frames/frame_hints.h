/* Guessing which zones are frames, in a trace that marks none. */
#ifndef UH_QUERY_FRAMES_FRAME_HINTS_H
#define UH_QUERY_FRAMES_FRAME_HINTS_H

#include "query/query.h"

/* A list of the few likeliest, each after a space and with the options that choose it, from a
 * bounded sample of the trace. Empty if no zone repeats. The caller frees it. */
char *uh_frame_hints(const uh_question *question);

#endif
