/* The times in which a series may have had frames that the trace lacks: its gaps and pauses. */
#ifndef UH_QUERY_FRAMES_BLIND_SPOTS_H
#define UH_QUERY_FRAMES_BLIND_SPOTS_H

#include "query/frames/series.h"

/* Not while the trace is being scanned. The caller frees the array, which any thread may read. */
GArray *uh_blind_spots_of(const uh_trace *trace, const uh_series *series);

/* Whether any of them touches the time from `from_ns` to `to_ns`, both included. */
bool uh_is_blind(const GArray *spots, int64_t from_ns, int64_t to_ns);

#endif
