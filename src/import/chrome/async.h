/* Placing async events on tracks, so that they can be paired as a thread's B and E events are.
 *
 * Events that share an id are a tree. While any of its spans is open, a tree has a lane to itself
 * on the track that is named for its root. */
#ifndef UH_IMPORT_CHROME_ASYNC_H
#define UH_IMPORT_CHROME_ASYNC_H

#include "import/chrome/translator.h"

/* An async event waits as an item on no track, with this before its notes. Its `site` is only the
 * id of a name if it is an end, and is 0 for an instant. */
typedef struct uh_async_head {
    uint64_t tree;
    uint32_t thread;
    int32_t phase; /* Chrome's letter */
} uh_async_head;

/* Drains the sink's async events into its edges and zones, and adds their tracks to the catalog. No
 * other thread may be using the sink. */
bool uh_place_async(const uh_chrome_sink *sink, const uh_stage *stage, GError **error);

#endif
