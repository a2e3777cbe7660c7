/* All of a zone's metadata, though it was noted in other blocks or outside the window. */
#ifndef UH_QUERY_SEARCH_METADATA_H
#define UH_QUERY_SEARCH_METADATA_H

#include "query/search/arguments.h"
#include "reader/scan.h"

/* Shared by the workers of any number of scans, one after another. */
typedef struct uh_metadata uh_metadata;

/* The selection must outlive it. */
uh_metadata *uh_metadata_new(const uh_selection *selection);
void uh_metadata_free(uh_metadata *metadata);

/* Before any visit: of the earlier blocks of a zone, has it read only this many at either end. */
void uh_metadata_limit(uh_metadata *metadata, size_t blocks);

/* Whether that limit has kept a worker from reading a block that has metadata. */
bool uh_metadata_is_partial(const uh_metadata *metadata, unsigned worker);

/* Tells which block a worker visits. Nothing is done until a zone is asked about. */
void uh_metadata_visit(uh_metadata *metadata, unsigned worker, size_t index, const uh_walk *walk);

/* The argument records of the zone at this index in that walk, which last until the next call. */
uh_span uh_metadata_of(uh_metadata *metadata, unsigned worker, size_t zone);

#endif
