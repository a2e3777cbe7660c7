/* A summariser writes one track's summaries as its blocks go by: sketches at levels of detail, and
 * through its lister and its marker the others. It belongs to the track's packer. Errors go to the
 * writer. */
#ifndef UH_WRITER_SUMMARISER_H
#define UH_WRITER_SUMMARISER_H

#include "format/sketch.h"
#include "writer/frame_lister.h"
#include "writer/marker.h"

/* A coarser sketch in the making. It is held as it will be stored, in a fifth of the memory. */
typedef struct uh_sketch_level {
    uh_buffer stored;
    uh_coverage coverage;
    unsigned scale;
    unsigned parts; /* sketches of the level below */
} uh_sketch_level;

/* The packer adds each zone to `sketch` as it ends, each marked frame to `lister`, and each note to
 * `marker`. */
typedef struct uh_summariser {
    uh_writer *writer;
    uint32_t unit_ns;

    uh_sketch sketch;
    uh_coverage sketched;
    unsigned cells; /* the most that a sketch may span */
    uh_sketch_level *levels;
    size_t level_count;

    uh_frame_lister lister;
    uh_marker marker;
} uh_summariser;

uh_summariser uh_summariser_new(uh_writer *writer, uint32_t unit_ns);

/* Keeps the sketch small. Call it before adding zones that end up to `time_ns` in a block. */
void uh_summariser_expect(uh_summariser *summariser, const uh_block *block, int64_t time_ns);

/* Tells it of a block that the writer has just been given. It writes the summaries that are due,
 * and returns whether a new sketch starts. */
bool uh_summariser_add_block(uh_summariser *summariser, const uh_block *block);

/* Lists the last frames, and frees the memory. */
void uh_summariser_close(uh_summariser *summariser);

#endif
