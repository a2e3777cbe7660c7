/* The words for the kinds of tracks, sites and settings, as reports and exports spell them. */
#ifndef UH_FORMAT_KIND_NAMES_H
#define UH_FORMAT_KIND_NAMES_H

#include "format/record.h"

/* Each list is indexed by kind, and ends in NULL. */
static const char *const uh_track_kind_names[] = {"thread", "fiber",  "gpu",
                                                  "async",  "memory", NULL};
static const char *const uh_site_kind_names[] = {"zone",     "frame",  "counter", "end",
                                                 "profiler", "switch", "flow",    NULL};
static const char *const uh_setting_kind_names[] = {
    "",          "category_off", "budget",       "log_over_budget",
    "log_every", "log_interval", "min_duration", "log_request",
    NULL};

/* The kind that a word stands for in a list, or the first if it is not there. */
static inline unsigned uh_kind_named(const char *const *names, uh_span word)
{
    for (unsigned kind = 0; names[kind]; kind++) {
        if (word.size == strlen(names[kind]) && memcmp(word.data, names[kind], word.size) == 0)
            return kind;
    }
    return 0;
}

#endif
