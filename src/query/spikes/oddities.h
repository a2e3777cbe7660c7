/* The counters, messages and metadata that were unusual in a frame. */
#ifndef UH_QUERY_SPIKES_ODDITIES_H
#define UH_QUERY_SPIKES_ODDITIES_H

#include "query/spikes/scene.h"

typedef struct uh_oddity {
    const char *kind; /* "counter", "metadata", "message" or "bookmark" */
    const char *name; /* of the counter, or the key; otherwise NULL */
    uh_value value;
    double typical; /* NaN if it is no number, or the frames around have none */
    const char *zone;
    const char *track;
    int64_t time_ns;
} uh_oddity;

extern const uh_field uh_oddity_fields[];

typedef enum uh_involvement {
    UH_NOT_INVOLVED,
    UH_ABOVE_A_CAUSE,
    UH_A_CAUSE,
} uh_involvement;

/* Compares the scene's frame with those of its frames that are marked as ordinary. `blamed` gives
 * the uh_involvement of timers. Returns a few uh_oddity, the most telling first,
 * which the report owns. On the scene's thread. */
uh_rows uh_find_oddities(uh_scene *scene, const bool *is_ordinary, GHashTable *blamed,
                         uh_report *report);

#endif
