#include "writer/coverage.h"

#include <errno.h>

void uh_coverage_extend(uh_coverage *coverage, uh_coverage more)
{
    if (coverage->blocks == 0)
        coverage->begin_ns = more.begin_ns;
    coverage->track = more.track;
    coverage->end_ns = more.end_ns;
    coverage->blocks += more.blocks;
    coverage->weight += more.weight;
}

void uh_write_summary(uh_writer *writer, uh_block block, uh_coverage coverage,
                      const uh_buffer *bytes)
{
    if (bytes->failed)
        uh_writer_fail(writer, ENOMEM);
    block.track = coverage.track;
    block.begin_ns = coverage.begin_ns;
    block.end_ns = coverage.end_ns;
    block.covered = (uint32_t)coverage.blocks;
    uh_columns columns = {.of[UH_COLUMN_SUMMARY] = uh_buffer_span(bytes)};
    if (coverage.blocks <= UINT32_MAX && bytes->size <= UH_MAX_PAYLOAD / 2)
        uh_writer_add_block(writer, block, &columns);
}
