/* Which zones `find` is looking for. */
#ifndef UH_QUERY_SEARCH_FIND_SEARCH_H
#define UH_QUERY_SEARCH_FIND_SEARCH_H

#include "query/query.h"
#include "query/search/conditions.h"
#include "query/search/metadata.h"
#include "query/search/subset.h"

typedef struct uh_search {
    uh_trace *trace;
    uh_request request;
    uh_selection selection;
    uh_metadata *metadata;
    bool *named;        /* by site: it has a name that is looked for */
    GArray *conditions; /* uh_condition */
    GArray *matches[UH_MAX_WORKERS];
} uh_search;

/* The report owns it. Fails if the request is malformed, or names a timer that does not exist. */
uh_search *uh_search_new(const uh_question *question, GError **error);

/* For a worker that visits a block: the uint32_t indices of the zones that match, ascending. They
 * last until its next visit, and until then it may ask for any zone's metadata. */
const GArray *uh_search_block(uh_search *search, unsigned worker, size_t index,
                              const uh_walk *walk);

/* Whether a zone's name alone says if it matches. */
bool uh_search_is_by_name(const uh_search *search);

/* For a search that found nothing: fails, and offers the nearest keys, if no zone in the trace has
 * the key of a condition, or `other_key` if that is not NULL. */
bool uh_search_check_keys(const uh_search *search, const char *other_key, GError **error);

/* The time that is asked about: inclusive, or exclusive. */
static inline int64_t uh_search_time(const uh_search *search, const uh_zone *zone)
{
    return search->request.exclusive ? zone->self_ns : zone->end_ns - zone->start_ns;
}

#endif
