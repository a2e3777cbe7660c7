/* Finding what a trace file holds: from its index or, failing that, by going through it. */
#ifndef UH_READER_CONTENTS_H
#define UH_READER_CONTENTS_H

#include "format/block.h"

#include <glib.h>

/* Bytes of the file that are no sound block. */
typedef struct uh_hole {
    uint64_t offset;
    uint64_t size;
    bool unknown; /* not even a header says what was there */
} uh_hole;

typedef struct uh_contents {
    GByteArray *definitions; /* records, in the order of writing */
    GArray *blocks;          /* uh_block, of events, in the order of writing */
    GArray *summaries;       /* uh_block, likewise */
    GArray *memory;          /* uh_block, of memory and of stacks, likewise */
    GArray *holes;           /* uh_hole */
    bool indexed; /* they come from the index, so that no other block has been looked at */
    bool has_end; /* the file goes on to its end block */
} uh_contents;

/* Always succeeds: at worst, the contents are one hole. The caller frees them. */
uh_contents uh_contents_read(int fd, uint64_t size, bool use_index);

/* What a file that is being written has gained from `*offset` on, with every block checked. It
 * stops before a block that is not all there yet, and leaves `*offset` there. */
uh_contents uh_contents_read_on(int fd, uint64_t *offset, uint64_t size);

/* Only the holes are the copy's own. */
uh_contents uh_contents_copy(const uh_contents *contents);
void uh_contents_free(uh_contents *contents);

#endif
