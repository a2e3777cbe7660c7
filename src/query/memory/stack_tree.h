/* The stacks of the selection's allocations, merged into a tree and weighed by one measure. On the
 * report's thread, which owns the trees. */
#ifndef UH_QUERY_MEMORY_STACK_TREE_H
#define UH_QUERY_MEMORY_STACK_TREE_H

#include "query/memory/measures.h"
#include "query/trees/paths.h"

typedef struct uh_weight {
    double bytes;
    double count;
} uh_weight;

typedef struct uh_stack_tree {
    const uh_survey *survey;
    const uh_ranking *ranking;
    uh_grouping grouping;
    uh_paths paths; /* whose sites are the survey's frames, and whose timers are groups of those */
    GArray *own;    /* uh_weight, by path: of the stacks that end there */
} uh_stack_tree;

extern const uh_parameter uh_parameter_measure, uh_parameter_frames_by;

static inline bool uh_request_weighs_memory(const uh_request *request)
{
    return request->sort || request->by || request->filters || request->zones ||
           request->shorter_ns >= 0;
}

/* The tree from the roots, by the request's measure and grouping. NULL if the request is bad. */
uh_stack_tree *uh_grow_stack_tree(const uh_question *question, GError **error);

/* The trees on the two sides of a run of calls, whose functions are given outermost first and end
 * in NULL. They start at its last and its first function. Of a stack that has the run several
 * times, the outermost counts. They are NULL if no frame has such a function. */
uh_stack_tree *uh_callees_of_run(const uh_stack_tree *tree, const char *const *run, GError **error);
uh_stack_tree *uh_callers_of_run(const uh_stack_tree *tree, const char *const *run, GError **error);

static inline uh_weight *uh_own_weight(const uh_stack_tree *tree, size_t path)
{
    return &g_array_index(tree->own, uh_weight, path);
}

static inline void uh_add_weight(uh_weight *sum, uh_weight weight)
{
    sum->bytes += weight.bytes;
    sum->count += weight.count;
}

/* What a frame is called in the tree: by its function or, if it is grouped by that, its file. */
static inline const char *uh_frame_label(const uh_stack_tree *tree, const uh_source_site *frame)
{
    return tree->grouping == UH_BY_FILE ? frame->file : frame->name;
}

/* That of a path's last frame. */
static inline const char *uh_name_in_tree(const uh_stack_tree *tree, uint32_t path)
{
    return uh_frame_label(tree, tree->paths.timers->sites[tree->paths.all[path].timer]);
}

/* The part of a weight that the tree is ranked by. */
static inline int64_t uh_ranked_weight(const uh_stack_tree *tree, uh_weight weight)
{
    return uh_whole(tree->ranking->by_count ? weight.count : weight.bytes);
}

/* By path, the weight of all stacks that go through it. The caller frees them. */
uh_weight *uh_total_weights(const uh_stack_tree *tree);

#endif
