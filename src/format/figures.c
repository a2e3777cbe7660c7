#include "format/figures.h"

#include "format/bytes.h"

#include <inttypes.h>
#include <stdio.h>

uh_figure uh_show_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    uh_figure figure = {0};
    char *out = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return figure;
}

uh_figure uh_show_duration(int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = ns < 0 ? -(double)ns : (double)ns;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < UH_COUNT(units); unit++)
        value /= 1000;

    int decimals = 0;
    if (unit > 0 && value < 99.95)
        decimals = value < 9.995 ? 2 : 1;
    uh_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, ns < 0 ? -value : value,
             units[unit]);
    return figure;
}

uh_figure uh_show_time(int64_t ns)
{
    uh_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.6f s", (double)ns / 1e9);
    return figure;
}
