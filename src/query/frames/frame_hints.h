/* Guessing which zones are frames, in a trace that marks none. */
#ifndef UH_QUERY_FRAMES_FRAME_HINTS_H
#define UH_QUERY_FRAMES_FRAME_HINTS_H

#include "query/query.h"

typedef struct uh_frame_hint {
    const char *name;
    const char *track;
    const char *track_id;
    int64_t track_number;
    int64_t period_ns;
    bool needs_track; /* the name alone would choose another track */
} uh_frame_hint;

/* The few likeliest (uh_frame_hint), best first, from a bounded sample of the trace. There are none
 * if no zone repeats. The report owns them. */
uh_rows uh_frame_hints(const uh_question *question);

/* Each of them after a space, with the options that choose it. The caller frees the text. */
char *uh_frame_hints_text(uh_rows hints);

#endif
