/* Filling in a trace from the records that define it. */
#ifndef UH_READER_DEFINITIONS_H
#define UH_READER_DEFINITIONS_H

#include "reader/trace.h"

/* Applies records on top of all earlier ones, to a trace that shares no definitions with a copy. */
void uh_apply_definitions(uh_trace *trace, const GByteArray *definitions);

/* Sees to it that a track exists, as a stand-in if need be. Returns false for an impossible id. */
bool uh_need_track(uh_trace *trace, int64_t id);

#endif
