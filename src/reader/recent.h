/* The last few seconds of a trace that flows in without end, kept in bounded memory, as a trace of
 * their own that any query can read. One thread at a time. */
#ifndef UH_READER_RECENT_H
#define UH_READER_RECENT_H

#include "reader/inflow.h"
#include "reader/trace.h"

typedef struct uh_recent uh_recent;

/* The trace starts now. It keeps events for `span_ns`, or for less if they come very thickly. */
uh_recent *uh_recent_new(int64_t span_ns);
void uh_recent_free(uh_recent *recent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_recent, uh_recent_free)

uh_inflow_taker uh_recent_taker(uh_recent *recent);

/* What it has, with the original's times but other numbers for tracks. The trace lasts until now,
 * even if the program is silent, and is whole from `*from_ns` on. The caller closes it. */
uh_trace *uh_recent_trace(uh_recent *recent, int64_t *from_ns, GError **error);

#endif
