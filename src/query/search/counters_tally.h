/* Adding up a counter's samples, in any order. One thread at a time. */
#ifndef UH_QUERY_SEARCH_COUNTERS_TALLY_H
#define UH_QUERY_SEARCH_COUNTERS_TALLY_H

#include "query/report.h"
#include "query/search/pager.h"

typedef struct uh_counter_note uh_sample;

/* NaN and infinities count as samples and may be the last one, but are in no other figure. */
typedef struct uh_counter_figures {
    int64_t samples;
    int64_t not_finite;
    uh_value min;
    uh_value max;
    double mean;
    uh_value last;
} uh_counter_figures;

/* The fields of a row's member `figures`. */
#define UH_COUNTER_FIELDS(owner)                                                                   \
    UH_FIELD(owner, figures.samples, "samples", "samples", COUNT),                                 \
        UH_FIELD(owner, figures.not_finite, "not_finite", "not\nfinite", COUNT_IF_ANY),            \
        UH_FIELD(owner, figures.min, "min", "min", VALUE),                                         \
        UH_FIELD(owner, figures.max, "max", "max", VALUE),                                         \
        UH_FIELD(owner, figures.mean, "mean", "mean", REAL),                                       \
        UH_FIELD(owner, figures.last, "last", "last", VALUE)

/* Zeroed, it is empty. */
typedef struct uh_counter_tally {
    uh_counter_figures figures; /* but for the mean */
    __extension__ __int128 sum_of_integers;
    long double sum_of_reals;
    uh_position latest;
} uh_counter_tally;

uh_value uh_counter_value(const uh_sample *sample);
void uh_counter_add(uh_counter_tally *tally, const uh_sample *sample, uh_position position);
uh_counter_figures uh_counter_figures_of(const uh_counter_tally *tally);

#endif
