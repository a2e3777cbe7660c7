/* A counter's figures, as reports show them. Any thread. */
#ifndef UH_QUERY_SEARCH_COUNTER_FIGURES_H
#define UH_QUERY_SEARCH_COUNTER_FIGURES_H

#include "format/marks.h"
#include "query/report.h"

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

static inline uh_value uh_value_of(uh_number number)
{
    return (uh_value){number.is_real ? UH_VALUE_REAL : UH_VALUE_INTEGER, .integer = number.bits};
}

/* Those of a counter's mark, which may be empty. */
uh_counter_figures uh_counter_figures_of(const uh_mark *mark);

#endif
