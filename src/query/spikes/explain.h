/* A spike with its explanation, as reports give it. */
#ifndef UH_QUERY_SPIKES_EXPLAIN_H
#define UH_QUERY_SPIKES_EXPLAIN_H

#include "query/spikes/outliers.h"
#include "query/spikes/scene.h"
#include "query/whereabouts.h"

/* A uh_charge, as reports give it. */
typedef struct uh_culprit {
    const char *const *path;
    const char *kind;
    uh_place place;
} uh_culprit;

typedef struct uh_cause {
    uh_culprit culprit;
    uh_culprit origin; /* as in uh_blame */
    const char *track;
    int64_t track_number;
    uh_window longest;         /* of its calls, or the pause */
    const char *const *waiter; /* the frame's path that waited for it, or NULL */
    bool was_run;              /* that path did not wait, but ran the fiber */
    int64_t excess_ns;
    bool is_the_pause; /* a late start in no zone: the path is the frame's, the times the pause's */

    /* Of the whole path, in this frame and usually. */
    int64_t calls;
    int64_t typical_calls;
    int64_t time_ns;
    int64_t typical_ns;
} uh_cause;

typedef struct uh_spike {
    uh_frame frame;
    const char *wall_time;
    int64_t typical_ns;
    int64_t late_ns;
    int64_t lost_ns; /* by being long and by being late */
    int64_t unexplained_ns;
    int64_t cluster;            /* its place among the clusters; UH_ABSENT until they are made */
    const char *const *padding; /* as in uh_padding, or NULL */
    int64_t padding_change_ns;
    uh_rows causes;  /* uh_cause, worst first */
    uh_rows unusual; /* uh_oddity */
    uh_rows surges;  /* uh_surge */
} uh_spike;

extern const uh_field uh_spike_fields[];

/* Explains an array of uh_outlier, on all cores. Returns an array of uh_spike, in the same order,
 * which the caller frees; the report owns all that they point to. One whose excess is only
 * routine work has lost no time. */
GArray *uh_explain(const uh_stage *stage, const GArray *outliers, uh_report *report);

#endif
