#include "query/search/counter_figures.h"

#include <math.h>

uh_counter_figures uh_counter_figures_of(const uh_mark *mark)
{
    static const uh_value absent = {.type = UH_VALUE_TEXT};
    const uh_samples *samples = &mark->samples;
    bool any_finite = samples->finite > 0;
    long double sum = (long double)samples->sum_wraps * 0x1p64L +
                      (long double)samples->sum_of_integers + samples->sum_of_reals;
    return (uh_counter_figures){
        .samples = (int64_t)mark->count,
        .not_finite = (int64_t)(mark->count - samples->finite),
        .min = any_finite ? uh_value_of(samples->min) : absent,
        .max = any_finite ? uh_value_of(samples->max) : absent,
        .mean = any_finite ? (double)(sum / (long double)samples->finite) : NAN,
        .last = mark->count > 0 ? uh_value_of(samples->last) : absent,
    };
}
