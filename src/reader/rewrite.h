/* Writing a trace anew: packed by another compressor, with a fresh index, and without damage. */
#ifndef UH_READER_REWRITE_H
#define UH_READER_REWRITE_H

#include "reader/trace.h"
#include "writer/writer.h"

/* Copies all that is readable, turns the rest into gaps, and finishes the writer. A trace that is
 * incomplete stays marked so. Returns uh_writer_error. */
int uh_rewrite(uh_trace *trace, uh_writer *writer);

#endif
