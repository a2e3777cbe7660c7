/* A run is a sorted list of items and their notes, packed into a stretch of a scratch file.
 *
 * A reader holds a small window on its run, however large the notes are, so that thousands of runs
 * can be read side by side. It belongs to one thread. */
#ifndef UH_IMPORT_RUN_H
#define UH_IMPORT_RUN_H

#include "import/item.h"

enum {
    UH_RUN_WINDOW = 16 << 10
};

/* Offsets in the file. */
typedef struct uh_run {
    uint64_t begin;
    uint64_t end;
} uh_run;

/* Zeroed but for `rest`, it stands before a run's first item. */
typedef struct uh_run_reader {
    uh_item item; /* its `notes` is their size */
    uh_run rest;  /* what follows the item and its notes */

    /* The reader's own. */
    uh_run loaded;
    uint8_t window[UH_RUN_WINDOW + sizeof(uint64_t)]; /* the last field is read as a whole word */
} uh_run_reader;

/* Appends items as one run. An item's `notes` is 1 more than the offset in `notes` of their span.
 */
void uh_run_pack(const uh_item *items, size_t count, uh_span notes, uh_buffer *packed);

/* Steps to the next item, of a run that has one. Returns 0 or an errno value. */
int uh_run_step(uh_run_reader *reader, int fd);

/* Appends the item's notes. Returns 0 or an errno value. */
int uh_run_copy_notes(const uh_run_reader *reader, int fd, uh_buffer *notes);

#endif
