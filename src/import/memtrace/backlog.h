/* Deeds that wait to be put in order of time. A domain writes its events when it has a packet full,
 * which may be long after those of others, so they wait in a sorter. One thread at a time. */
#ifndef UH_IMPORT_MEMTRACE_BACKLOG_H
#define UH_IMPORT_MEMTRACE_BACKLOG_H

#include "import/sorter.h"
#include "writer/bookkeeper.h"

/* Zeroed, it is empty and ready. */
typedef struct uh_deed_backlog {
    uh_batch batch;
    uint64_t count; /* ever */
} uh_deed_backlog;

bool uh_deed_backlog_add(uh_deed_backlog *backlog, const uh_heap_deed *deeds, size_t count,
                         GError **error);

/* Hands over all that wait. Those of the same time keep their order. */
bool uh_deed_backlog_settle(uh_deed_backlog *backlog, uh_bookkeeper *keeper, const uh_stage *stage,
                            GError **error);

void uh_deed_backlog_free(uh_deed_backlog *backlog);

#endif
