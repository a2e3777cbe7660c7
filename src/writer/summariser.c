#include "writer/summariser.h"

#include <errno.h>
#include <stdlib.h>

/* A summary is written only where it is small beside the events that it saves reading. */
enum {
    BLOCK_WEIGHT = 256, /* the work of reading an empty block, in zones */

    SKETCH_CELLS = 64,
    SKETCH_WEIGHT = 1 << 16, /* the least, at the finest level */
    WEIGHT_PER_SPAN = 256,
    FAN_OUT = 8,

    LIST_FRAMES = 4096,
    LIST_BLOCKS = 256,
    WEIGHT_PER_FRAME = 32,
};

uh_summariser uh_summariser_new(uh_writer *writer, uint32_t track, uint32_t unit_ns)
{
    return (uh_summariser){
        .writer = writer,
        .track = track,
        .unit_ns = unit_ns,
        .finest.sketch.most_rows = UH_SKETCHED_DEPTHS,
        .frames.unit_ns = unit_ns,
    };
}

static void extend(uh_coverage *coverage, uh_coverage more)
{
    if (coverage->blocks == 0)
        coverage->begin_ns = more.begin_ns;
    coverage->end_ns = more.end_ns;
    coverage->blocks += more.blocks;
    coverage->weight += more.weight;
}

static void write_summary(const uh_summariser *summariser, uh_block block, uh_coverage coverage,
                          const uh_buffer *bytes)
{
    if (bytes->failed)
        uh_writer_fail(summariser->writer, ENOMEM);
    block.track = summariser->track;
    block.begin_ns = coverage.begin_ns;
    block.end_ns = coverage.end_ns;
    block.covered = (uint32_t)coverage.blocks;
    uh_columns columns = {.of[UH_COLUMN_SUMMARY] = uh_buffer_span(bytes)};
    if (coverage.blocks <= UINT32_MAX)
        uh_writer_add_block(summariser->writer, block, &columns);
}

static void end_list(uh_summariser *summariser)
{
    if (summariser->frames.count * WEIGHT_PER_FRAME <= summariser->listed.weight)
        write_summary(summariser, (uh_block){.kind = UH_BLOCK_FRAMES}, summariser->listed,
                      &summariser->frames.bytes);
    uh_frame_list_clear(&summariser->frames);
    summariser->listed = (uh_coverage){0};
}

/* Widens a sketch's cells until few enough of them cover the time between two moments. */
static void fit(uh_sketch *sketch, int64_t begin_ns, int64_t end_ns)
{
    unsigned scale = sketch->scale;
    while ((end_ns >> scale) - (begin_ns >> scale) >= SKETCH_CELLS)
        scale++;
    uh_sketch_coarsen(sketch, scale);
}

/* Writes a level's sketch, hands it to the level above, and starts the next. */
static void end_sketch(const uh_summariser *summariser, uh_sketch_level *level,
                       uh_sketch_level *above)
{
    uh_sketch *sketch = &level->sketch;
    uh_buffer bytes = {.failed = sketch->failed};
    uh_put_sketch(&bytes, sketch, summariser->unit_ns);
    write_summary(summariser, (uh_block){.kind = UH_BLOCK_SKETCH, .scale = sketch->scale},
                  level->coverage, &bytes);
    uh_buffer_free(&bytes);

    above->parts++;
    above->sketch.most_rows = sketch->most_rows;
    extend(&above->coverage, level->coverage);
    uh_sketch_coarsen(&above->sketch, sketch->scale);
    fit(&above->sketch, above->coverage.begin_ns, above->coverage.end_ns);
    uh_sketch_append(&above->sketch, sketch);

    /* The next is likely to need much the same scale, and each redrawing costs time. */
    uh_sketch_clear(sketch);
    sketch->scale -= sketch->scale > 0;
    *level = (uh_sketch_level){.sketch = *sketch};
}

static void end_sketches(uh_summariser *summariser)
{
    for (size_t i = 0; i == 0 || summariser->coarser[i - 1].parts == FAN_OUT; i++) {
        if (!uh_grow(&summariser->coarser, &summariser->coarser_count, i + 1,
                     sizeof *summariser->coarser)) {
            uh_writer_fail(summariser->writer, ENOMEM);
            return;
        }
        uh_sketch_level *above = &summariser->coarser[i];
        end_sketch(summariser, i ? above - 1 : &summariser->finest, above);
    }
}

void uh_summariser_expect(uh_summariser *summariser, const uh_block *block, int64_t time_ns)
{
    uh_sketch_level *finest = &summariser->finest;
    fit(&finest->sketch, finest->coverage.blocks ? finest->coverage.begin_ns : block->begin_ns,
        time_ns);
}

void uh_summariser_add_block(uh_summariser *summariser, const uh_block *block)
{
    uh_coverage coverage = {block->begin_ns, block->end_ns, 1, block->zones + BLOCK_WEIGHT};
    summariser->has_frames |= block->frames > 0;
    extend(&summariser->listed, coverage);
    if (summariser->frames.count >= LIST_FRAMES || summariser->listed.blocks >= LIST_BLOCKS)
        end_list(summariser);

    uh_sketch_level *finest = &summariser->finest;
    uh_summariser_expect(summariser, block, block->end_ns);
    extend(&finest->coverage, coverage);
    if (finest->coverage.weight >= SKETCH_WEIGHT &&
        finest->coverage.weight >= finest->sketch.span_count * WEIGHT_PER_SPAN)
        end_sketches(summariser);
}

void uh_summariser_close(uh_summariser *summariser)
{
    if (summariser->has_frames && summariser->listed.blocks > 1)
        end_list(summariser);
    uh_frame_list_clear(&summariser->frames);
    uh_sketch_clear(&summariser->finest.sketch);
    for (size_t i = 0; i < summariser->coarser_count; i++)
        uh_sketch_clear(&summariser->coarser[i].sketch);
    free(summariser->coarser);
}
