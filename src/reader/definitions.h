/* Filling in a trace from the records that define it. */
#ifndef UH_READER_DEFINITIONS_H
#define UH_READER_DEFINITIONS_H

#include "reader/trace.h"

/* Applies the definitions in the trace's contents, once, while it is being opened. */
void uh_apply_definitions(uh_trace *trace);

/* Sees to it that a track exists, as a stand-in if need be. Returns false for an impossible id. */
bool uh_need_track(uh_trace *trace, int64_t id);

#endif
