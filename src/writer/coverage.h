/* What all summaries in the making share: the blocks that they cover, and how they are written. */
#ifndef UH_WRITER_COVERAGE_H
#define UH_WRITER_COVERAGE_H

#include "writer/writer.h"

enum {
    UH_FAN_OUT = 8 /* summaries of one level that make one of the next */
};

/* Blocks of events that follow each other on a track. Zeroed, it has none. */
typedef struct uh_coverage {
    uint32_t track;
    int64_t begin_ns;
    int64_t end_ns;
    uint64_t blocks;
    uint64_t weight; /* the work of reading them, in zones */
} uh_coverage;

static inline uh_coverage uh_coverage_of(const uh_block *block)
{
    return (uh_coverage){block->track, block->begin_ns, block->end_ns, 1,
                         block->zones + UH_BLOCK_WEIGHT};
}

/* Adds the blocks that come next. */
void uh_coverage_extend(uh_coverage *coverage, uh_coverage more);

/* Writes a summary of the track's latest blocks. `block` has its kind and that kind's own fields.
 * Errors go to the writer. */
void uh_write_summary(uh_writer *writer, uh_block block, uh_coverage coverage,
                      const uh_buffer *bytes);

#endif
