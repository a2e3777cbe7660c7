/* The clerk books deeds on a thread of its own, a batch at a time, while the caller decodes the
 * next. All calls are for one thread. */
#ifndef UH_IMPORT_MEMTRACE_CLERK_H
#define UH_IMPORT_MEMTRACE_CLERK_H

#include "import/memtrace/backlog.h"
#include "import/memtrace/decoder.h"

/* With `stacks.writer` and `keeper` set and the rest zeroed, it is ready. From being given a batch
 * until it has been waited for, it alone may use these, the writer and the backlog. */
typedef struct uh_clerk {
    uh_stacks stacks; /* only holds the records of a batch */
    uh_bookkeeper *keeper;
    bool merges; /* deeds go to the backlog, as they may be out of order */
    uh_deed_backlog backlog;

    /* Its own. */
    uh_deed_list deeds;
    GThread *thread;
    GError *error;
} uh_clerk;

/* Takes the deeds and the records of their stacks, and leaves empty ones in their place. Only when
 * it has been waited for. */
void uh_clerk_give(uh_clerk *clerk, uh_deed_list *deeds, uh_buffer *records);

/* Returns whether all has gone well. */
bool uh_clerk_wait(uh_clerk *clerk, GError **error);

/* Also closes the bookkeeper, unless that is NULL by then. */
void uh_clerk_free(uh_clerk *clerk);

#endif
