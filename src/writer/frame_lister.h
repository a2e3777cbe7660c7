/* A lister writes the lists and the bundles of one track's marked frames, as its blocks go by. It
 * belongs to the track's summariser. Errors go to the writer. */
#ifndef UH_WRITER_FRAME_LISTER_H
#define UH_WRITER_FRAME_LISTER_H

#include "format/bundle.h"
#include "writer/coverage.h"

/* The frames of one sort. Their bundles end at round numbers of them, as the bars of a strip do. */
typedef struct uh_frame_sort {
    uint64_t count; /* on the whole track */
    uh_bundle bundle;
} uh_frame_sort;

typedef struct uh_frame_lister {
    uh_writer *writer;
    uh_coverage coverage;
    uh_frame_list frames;
    bool has_frames; /* in any block so far */

    uh_frame_list bundles;
    uh_frame_sort *sorts;
    size_t sort_count;
    size_t sort_capacity;
    bool has_strays; /* frames that are in no bundle, for there were too many sorts */
} uh_frame_lister;

uh_frame_lister uh_frame_lister_new(uh_writer *writer, uint32_t unit_ns);

/* Takes a marked frame that has just ended. */
void uh_frame_lister_add(uh_frame_lister *lister, const uh_listed_frame *frame);

/* Tells it of a block that the writer has just been given. It writes the summaries that are due. */
void uh_frame_lister_add_block(uh_frame_lister *lister, const uh_block *block);

/* Lists the last frames, and frees the memory. */
void uh_frame_lister_close(uh_frame_lister *lister);

#endif
