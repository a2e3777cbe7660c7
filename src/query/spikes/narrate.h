/* Spikes and clusters in words, for the text report. */
#ifndef UH_QUERY_SPIKES_NARRATE_H
#define UH_QUERY_SPIKES_NARRATE_H

#include "query/spikes/clusters.h"

/* Paragraphs for a field of UH_FIELD_PROSE, one for each row, which are worded as they are printed.
 * The report owns them. */
uh_rows uh_narrate_clusters(uh_report *report, uh_rows clusters);
uh_rows uh_narrate_spikes(uh_report *report, uh_rows spikes);

#endif
