/* The call tree of a question's window and tracks: every call path, with its calls and time. */
#ifndef UH_QUERY_TREES_CALL_TREE_H
#define UH_QUERY_TREES_CALL_TREE_H

#include "query/query.h"
#include "query/trees/call_table.h"

/* Scans on all cores. The question's report owns the result, and is warned of the profiler's own
 * time, which is in no path. Fails if the tree would have more than UH_MAX_CALL_PATHS paths.
 *
 * The paths are those from 1 up to `paths.count`, in no particular order but that each follows its
 * parent. A path has no calls if it only leads to others. */
const uh_call_table *uh_gather_call_tree(const uh_question *question, uh_call_view view,
                                         GError **error);

#endif
