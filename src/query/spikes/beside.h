/* One frame's call tree beside that of the typical frame around it. */
#ifndef UH_QUERY_SPIKES_BESIDE_H
#define UH_QUERY_SPIKES_BESIDE_H

#include "query/spikes/scene.h"
#include "query/trees/outline_rows.h"

typedef struct uh_beside {
    uh_frame frame;
    int64_t typical_ns;
    uh_outline_rows rows; /* the paths that either has */
} uh_beside;

extern const uh_field uh_beside_fields[];

/* The question's report owns the rows, and the stage must last as long. */
uh_beside uh_set_beside_typical(const uh_question *question, const uh_stage *stage, size_t number);

#endif
