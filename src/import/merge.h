/* Merging runs into one sequence.
 *
 * The merge works ahead on a thread of its own, and passes its items to the caller in parcels. */
#ifndef UH_IMPORT_MERGE_H
#define UH_IMPORT_MERGE_H

#include "import/run.h"

enum {
    UH_PARCEL_ITEMS = 8192
};

/* Each item's `notes` is the size of its notes, which follow those of the item before. */
typedef struct uh_parcel {
    uh_item items[UH_PARCEL_ITEMS];
    size_t count;
    uh_buffer notes;
} uh_parcel;

typedef struct uh_merge uh_merge;

/* Starts on runs that are not empty. The descriptor stays the caller's. */
uh_merge *uh_merge_start(int fd, const uh_run *runs, size_t count);

/* Returns the next parcel, which is valid until the next call, or NULL at the end or on error. */
const uh_parcel *uh_merge_next(uh_merge *merge);

/* Stops and frees a merge, finished or not. Returns 0 or the errno value that it met. */
int uh_merge_stop(uh_merge *merge);

#endif
