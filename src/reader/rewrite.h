/* Writing a trace, or a part of it, anew: in full blocks, with fresh index and summaries, and
 * without damage. */
#ifndef UH_READER_REWRITE_H
#define UH_READER_REWRITE_H

#include "format/walker.h"
#include "reader/trace.h"
#include "writer/writer.h"

/* Writes what is readable in a window as a trace whose time 0 is the window's start, turns the rest
 * into gaps, and finishes the writer. `asked` says, by id, which tracks to take; a lane needs its
 * owner, and a thread brings its process's memory. A trace that is incomplete stays marked so.
 * Returns uh_writer_error. */
int uh_rewrite(uh_trace *trace, uh_window window, const bool *asked, uh_writer *writer);

#endif
