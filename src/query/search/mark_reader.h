/* The counters and messages of a window as marks: from the file's marks where those are fine
 * enough, and from the events elsewhere. The result is the same either way. */
#ifndef UH_QUERY_SEARCH_MARK_READER_H
#define UH_QUERY_SEARCH_MARK_READER_H

#include "format/marks.h"
#include "query/query.h"

enum {
    UH_MOST_MARKS = 1 << 18
};

/* Counters by name: sites that share one are one counter. The report owns all of it. */
typedef struct uh_counter_set {
    GPtrArray *names; /* in order */
    uint32_t *keys;   /* by site */
    size_t site_count;
} uh_counter_set;

/* Takes the request's counter, or all if it names none. Fails if there is no such counter. */
bool uh_choose_counters(const uh_question *question, uh_counter_set *set, GError **error);

/* A site's place among the names, from 1; 0 if it is none of those counters. Any thread. */
static inline uint32_t uh_counter_key(const uh_counter_set *set, int64_t site)
{
    return (uint64_t)site < set->site_count ? set->keys[site] : 0;
}

/* The marks of the question's tracks. A counter's have its key, over all tracks, and messages have
 * the number of their track. The scale is coarser if that is needed to keep to UH_MOST_MARKS. The
 * caller clears them. */
uh_marks uh_read_marks(const uh_question *question, const uh_counter_set *set, uh_window window,
                       unsigned scale);

/* For each of the names, one mark for the whole window, which may be empty. The caller frees it. */
uh_mark *uh_counter_totals(const uh_question *question, const uh_counter_set *set,
                           uh_window window);

#endif
