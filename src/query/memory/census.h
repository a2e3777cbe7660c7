/* A census adds up the selection's allocations by site, size and lifetime. Its memory follows
 * the number of sites. On the report's thread, which owns the result. */
#ifndef UH_QUERY_MEMORY_CENSUS_H
#define UH_QUERY_MEMORY_CENSUS_H

#include "query/memory/growth.h"
#include "query/memory/measures.h"

enum {
    UH_SIZE_CLASSES = 64,  /* class N has the sizes up to 2^N that are in no lower one */
    UH_TIMED_CLASSES = 11, /* class N has the lifetimes below 10^N us that are in no lower one */
    UH_STILL_LIVE = UH_TIMED_CLASSES + 1, /* the class after that of all longer lifetimes */
};

typedef struct uh_site_tally {
    uh_amount of[UH_MEASURES];
    double changes[UH_SLICES]; /* of live bytes */
} uh_site_tally;

typedef struct uh_census {
    GPtrArray *sites;       /* the first frame of each */
    uh_site_tally *tallies; /* by site */
    uh_amount total[UH_MEASURES];
    int64_t frees;
    int64_t promotions;
    uh_amount sizes[UH_SIZE_CLASSES]; /* this and the next are of what is allocated */
    uh_amount lifetimes[UH_STILL_LIVE + 1];
    bool is_busy[UH_SLICES]; /* something is allocated in it */
} uh_census;

const uh_census *uh_take_census(const uh_survey *survey, uh_grouping grouping);

/* As uh_steady_growth. Time in which nothing is allocated does not count. */
double uh_growth_of(const uh_census *census, const uh_site_tally *tally);

/* The least lifetime that is too long for a class. */
int64_t uh_lifetime_limit(size_t class);

#endif
