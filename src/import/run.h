/* A run is a sorted list of items and their notes, packed into a stretch of a scratch file.
 *
 * It is cut into pages, so that thousands of runs can be read side by side in little memory. */
#ifndef UH_IMPORT_RUN_H
#define UH_IMPORT_RUN_H

#include "import/item.h"

typedef struct uh_run {
    uint64_t offset;    /* of the next page */
    uint32_t page_size; /* 0 at the end */
} uh_run;

/* Zeroed but for `rest`, it stands before a run's first item. It belongs to one thread. */
typedef struct uh_run_reader {
    uh_item item;
    uh_span notes; /* the item's, valid until the next page is loaded */
    uh_cursor cursor;
    uh_run rest;
    uh_buffer page; /* the caller frees it */
} uh_run_reader;

/* Packs items, whose notes lie in `notes`, into an empty buffer. The run's offset is relative to
 * wherever the buffer is then written. */
uh_run uh_run_pack(const uh_item *items, size_t count, uh_span notes, uh_buffer *packed);

/* Loads the next page, of a run that has one. Returns 0 or an errno value. */
int uh_run_load(uh_run_reader *reader, int fd);

/* Steps to the next item, of a page that has one. */
void uh_run_step(uh_run_reader *reader);

#endif
