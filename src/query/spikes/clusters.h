/* Spikes grouped by their main cause. */
#ifndef UH_QUERY_SPIKES_CLUSTERS_H
#define UH_QUERY_SPIKES_CLUSTERS_H

#include "query/spikes/explain.h"

typedef struct uh_cluster {
    uh_culprit culprit; /* the cause of them all, or else the origin that their causes share */
    const char *track;  /* of the worst one's cause */
    bool is_awaited;    /* the cause is on another thread than the frames */
    bool is_the_pause;  /* as in uh_cause */
    int64_t count;
    int64_t lost_ns;
    int64_t worst_frame;
    size_t group;          /* only while they are being made */
    int64_t period_ns;     /* UH_ABSENT unless they come at regular times */
    int64_t period_frames; /* likewise, unless they come a regular number of frames apart */

} uh_cluster;

extern const uh_field uh_cluster_fields[];

/* `spikes` is an array of uh_spike in order of time, each of which is told its cluster. Returns an
 * array of uh_cluster, by time lost, which the caller frees. */
GArray *uh_cluster_spikes(GArray *spikes);

#endif
