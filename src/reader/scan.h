/* Reading the zones of a trace, block by block, on all cores. */
#ifndef UH_READER_SCAN_H
#define UH_READER_SCAN_H

#include "format/walker.h"
#include "reader/codec.h"
#include "reader/trace.h"

enum {
    UH_MAX_WORKERS = 8
};

/* What one thread needs to walk blocks. Zeroed, it is ready. */
typedef struct uh_scanner {
    uh_loader loader;
    uh_walk walk;
    unsigned worker; /* from 0, within a parallel run */
} uh_scanner;

/* Reads a block of the trace into the scanner's walk. If it is damaged, notes so and fails. */
bool uh_scanner_walk(uh_scanner *scanner, uh_trace *trace, const uh_block *block);
void uh_scanner_free(uh_scanner *scanner);

/* The first block of a track that ends at or after a time, or the end of its blocks. */
const uh_block *uh_block_reaching(const uh_track *track, int64_t time_ns);

/* How many threads are worth using, up to UH_MAX_WORKERS. */
unsigned uh_worker_count(void);

/* Calls `work` once with each index below `count`, on up to `workers` threads, with progress. */
typedef void uh_work(void *context, uh_scanner *scanner, size_t index);
void uh_parallel(uh_trace *trace, size_t count, unsigned workers, uh_work *work, void *context);

/* The blocks that hold a window on some tracks. */
typedef struct uh_selection {
    uh_trace *trace;
    uh_window window;
    GPtrArray *blocks;       /* by track, then by time */
    uint64_t zones;          /* in those blocks, so at least about as many as in the window */
    GHashTable *self_before; /* track to GArray, for uh_walk_clip */
} uh_selection;

/* `tracks` says, by id, which to take. The caller frees the selection. */
uh_selection uh_select(uh_trace *trace, uh_window window, const bool *tracks);
void uh_selection_free(uh_selection *selection);

/* Called from several threads at once, in no order. `index` is the block's in the selection. */
typedef void uh_visit(void *context, unsigned worker, size_t index, const uh_walk *walk);

/* Visits each sound block, clipped to the window. With a `share` below 1, visits only about that
 * share of the blocks, evenly spread. */
void uh_scan(const uh_selection *selection, double share, unsigned workers, uh_visit *visit,
             void *context);

/* Checks every byte of the file, and notes the damage. */
void uh_verify(uh_trace *trace);

#endif
