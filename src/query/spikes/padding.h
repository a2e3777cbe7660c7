/* The sleep that pads frames to a fixed period. It shrinks as work grows, and so hides part of a
 * spike's cause; and it grows when a refresh is missed, and so looks like a cause itself. */
#ifndef UH_QUERY_SPIKES_PADDING_H
#define UH_QUERY_SPIKES_PADDING_H

#include "query/spikes/comparison.h"

typedef struct uh_padding {
    uint32_t path;     /* whose exclusive time it is; 0 if there is none */
    int64_t change_ns; /* in the frame, against the usual; only as a result of the other work */
} uh_padding;

/* `durations_ns` are those of the comparison's frames. */
uh_padding uh_find_padding(const uh_comparison *c, const int64_t *durations_ns);

#endif
