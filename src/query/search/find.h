/* The three answers of the `find` query: instances, a history by frame, and figures by value. */
#ifndef UH_QUERY_SEARCH_FIND_H
#define UH_QUERY_SEARCH_FIND_H

#include "query/search/find_search.h"
#include "query/stats/distribution.h"

/* Each answer fills one of the tables, and leaves the others empty. */
typedef struct uh_found {
    int64_t zones;             /* that match, and are in the table */
    int64_t left_out;          /* that match, but are in no frame or lack the key */
    uh_distribution durations; /* of the instances, or of the frames' totals */
    uh_rows instances;
    uh_rows frames;
    uh_rows shown_frames; /* those for text */
    uh_rows values;
} uh_found;

extern const uh_field uh_instance_fields[], uh_history_fields[], uh_value_fields[];

/* The report owns what these give. Rows go longest first, or else `by_time`. */
bool uh_find_instances(const uh_question *question, uh_search *search, bool by_time,
                       uh_found *found, GError **error);
bool uh_find_by_frame(const uh_question *question, uh_search *search, bool by_time, uh_found *found,
                      GError **error);
bool uh_find_by_value(const uh_question *question, uh_search *search, const char *key,
                      uh_found *found, GError **error);

#endif
