#include "query/search/counters_tally.h"

#include "query/search/arguments.h"

#include <math.h>

uh_value uh_counter_value(const uh_sample *sample)
{
    return (uh_value){sample->type == UH_VALUE_REAL ? UH_VALUE_REAL : UH_VALUE_INTEGER,
                      .integer = sample->number};
}

static long double number_of(uh_value value)
{
    return uh_number_in(value.type, value.integer);
}

void uh_counter_add(uh_counter_tally *tally, const uh_sample *sample, uh_position position)
{
    uh_counter_figures *figures = &tally->figures;
    uh_value value = uh_counter_value(sample);
    bool is_first_finite = figures->samples == figures->not_finite;
    if (figures->samples++ == 0 || uh_precedes(&tally->latest, &position)) {
        tally->latest = position;
        figures->last = value;
    }
    if (value.type == UH_VALUE_REAL && !isfinite(value.real)) {
        figures->not_finite++;
        return;
    }

    if (is_first_finite || number_of(value) < number_of(figures->min))
        figures->min = value;
    if (is_first_finite || number_of(value) > number_of(figures->max))
        figures->max = value;
    if (value.type == UH_VALUE_REAL)
        tally->sum_of_reals += value.real;
    else
        tally->sum_of_integers += value.integer;
}

uh_counter_figures uh_counter_figures_of(const uh_counter_tally *tally)
{
    static const uh_value absent = {.type = UH_VALUE_TEXT};
    uh_counter_figures figures = tally->figures;
    int64_t finite = figures.samples - figures.not_finite;
    long double sum = (long double)tally->sum_of_integers + tally->sum_of_reals;
    figures.mean = finite > 0 ? (double)(sum / (long double)finite) : NAN;
    if (finite == 0)
        figures.min = figures.max = absent;
    if (figures.samples == 0)
        figures.last = absent;
    return figures;
}
