#include "writer/summariser.h"

#include <errno.h>

/* A summary is written only where it is small beside the events that it saves reading. */
enum {
    /* Quiet tracks come in thousands, so they make smaller sketches more often. */
    BUSY_CELLS = 64,
    QUIET_CELLS = 16,
    BUSY_BLOCK_WEIGHT = 1024,
    WEIGHT_PER_CELL = 1024, /* the least, at the finest level */
    WEIGHT_PER_SPAN = 256,
};

uh_summariser uh_summariser_new(uh_writer *writer, uint32_t unit_ns)
{
    return (uh_summariser){
        .writer = writer,
        .unit_ns = unit_ns,
        .sketch.most_rows = UH_SKETCHED_DEPTHS,
        .cells = QUIET_CELLS,
        .lister = uh_frame_lister_new(writer, unit_ns),
        .marker = {writer, .unit_ns = unit_ns},
    };
}

/* Widens a sketch's cells until this many cover the time between two moments. */
static void fit(uh_sketch *sketch, unsigned cells, int64_t begin_ns, int64_t end_ns)
{
    unsigned scale = sketch->scale;
    while ((end_ns >> scale) - (begin_ns >> scale) >= cells)
        scale++;
    uh_sketch_coarsen(sketch, scale);
}

/* Adds the sketch to a level. Both then hold all that the level covers. */
static void add_part(uh_summariser *summariser, uh_sketch_level *level, uh_coverage coverage)
{
    uh_sketch *sketch = &summariser->sketch;
    uh_coverage_extend(&level->coverage, coverage);
    uh_sketch whole = {.most_rows = UH_SKETCHED_DEPTHS, .scale = level->scale};
    uh_sketch_coarsen(&whole, sketch->scale);
    fit(&whole, summariser->cells, level->coverage.begin_ns, level->coverage.end_ns);
    if (level->parts++ > 0) {
        uh_block bounds = {.end_ns = level->coverage.end_ns};
        uh_take_sketch(&whole, &bounds, uh_buffer_span(&level->stored), UH_MAX_ID);
    }
    uh_sketch_append(&whole, sketch);
    uh_sketch_clear(sketch);
    *sketch = whole;

    level->scale = whole.scale;
    level->stored.size = 0;
    uh_put_sketch(&level->stored, &whole, summariser->unit_ns);
}

/* Writes the finest sketch, and each coarser one that it completes. */
static void end_sketch(uh_summariser *summariser)
{
    uh_sketch *sketch = &summariser->sketch;
    const unsigned scale = sketch->scale;
    uh_sketch_level done = {.coverage = summariser->sketched, .scale = scale, .parts = UH_FAN_OUT};
    uh_put_sketch(&done.stored, sketch, summariser->unit_ns);
    for (size_t i = 0; done.parts == UH_FAN_OUT; i++) {
        uh_write_summary(summariser->writer,
                         (uh_block){.kind = UH_BLOCK_SKETCH, .scale = done.scale}, done.coverage,
                         &done.stored);
        uh_buffer_free(&done.stored);
        if (!uh_grow(&summariser->levels, &summariser->level_count, i + 1, sizeof done)) {
            uh_writer_fail(summariser->writer, ENOMEM);
            break;
        }
        add_part(summariser, &summariser->levels[i], done.coverage);
        done = summariser->levels[i];
        if (done.parts == UH_FAN_OUT)
            summariser->levels[i] = (uh_sketch_level){0};
    }

    /* The next is likely to need much the same scale, and each redrawing costs time. */
    uh_sketch_clear(sketch);
    sketch->scale = scale > 0 ? scale - 1 : 0;
    bool busy = summariser->sketched.weight >= summariser->sketched.blocks * BUSY_BLOCK_WEIGHT;
    summariser->cells = busy ? BUSY_CELLS : QUIET_CELLS;
    summariser->sketched = (uh_coverage){0};
}

void uh_summariser_expect(uh_summariser *summariser, const uh_block *block, int64_t time_ns)
{
    const uh_coverage *sketched = &summariser->sketched;
    fit(&summariser->sketch, summariser->cells,
        sketched->blocks ? sketched->begin_ns : block->begin_ns, time_ns);
}

bool uh_summariser_add_block(uh_summariser *summariser, const uh_block *block)
{
    uh_frame_lister_add_block(&summariser->lister, block);
    uh_marker_add_block(&summariser->marker, block);

    uh_summariser_expect(summariser, block, block->end_ns);
    uh_coverage_extend(&summariser->sketched, uh_coverage_of(block));
    uint64_t weight = summariser->sketched.weight;
    if (weight < (uint64_t)summariser->cells * WEIGHT_PER_CELL ||
        weight < summariser->sketch.span_count * WEIGHT_PER_SPAN)
        return false;
    end_sketch(summariser);
    return true;
}

void uh_summariser_close(uh_summariser *summariser)
{
    uh_frame_lister_close(&summariser->lister);
    uh_marker_free(&summariser->marker);
    uh_sketch_clear(&summariser->sketch);
    for (size_t i = 0; i < summariser->level_count; i++)
        uh_buffer_free(&summariser->levels[i].stored);
    uh_free(summariser->levels);
}
