/* One domain's backtraces. Each keeps some of the one before, and spells the rest as slots of a
 * cache, which also predicts the slot that comes next. One thread at a time. */
#ifndef UH_IMPORT_MEMTRACE_BACKTRACES_H
#define UH_IMPORT_MEMTRACE_BACKTRACES_H

#include "import/memtrace/locations.h"
#include "import/memtrace/packets.h"

typedef struct uh_backtraces uh_backtraces;

/* The locations must outlive it. `track`, which may be 0, is that of its origins. */
uh_backtraces *uh_backtraces_new(uh_locations *locations, uint32_t track);
void uh_backtraces_free(uh_backtraces *backtraces);

/* Whether the cache is as the writer's was, as far as the probe shows. */
bool uh_backtraces_agree(const uh_backtraces *backtraces, struct uh_cache_probe probe);

/* Moves on to a backtrace that keeps so many locations and takes `count` items for the rest. Only
 * the outermost UH_MAX_DEPTH are kept. */
void uh_take_backtrace(uh_backtraces *backtraces, uint64_t keep, size_t count, uh_fields *fields);

/* The origin of an allocation in this heap that has the latest backtrace. */
uint32_t uh_backtrace_origin(uh_backtraces *backtraces, uint32_t heap);

#endif
