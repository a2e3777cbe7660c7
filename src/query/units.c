#include "query/units.h"

#include "format/block.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

uh_figure uh_show_bytes(int64_t bytes)
{
    g_autofree char *size =
        g_format_size_full(bytes < 0 ? -(guint64)bytes : (guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_auto(GStrv) words = g_strsplit(size, "\u00a0", -1);
    g_autofree char *spaced = g_strjoinv(" ", words);
    uh_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%s%s", bytes < 0 ? "-" : "", spaced);
    return figure;
}

uh_figure uh_show_real(double value)
{
    if (fabs(value) >= 1e5 && fabs(value) < 1e18)
        return uh_show_count(llround(value));
    uh_figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.5g", value);
    return figure;
}

static int64_t unit_in_ns(const char *name)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"ns", 1},         {"us", 1000},         {"µs", 1000},       {"ms", 1000000},
        {"s", 1000000000}, {"min", 60000000000}, {"m", 60000000000}, {"h", 3600000000000},
    };
    for (size_t i = 0; name && i < UH_COUNT(units); i++) {
        if (strcmp(name, units[i].name) == 0)
            return units[i].ns;
    }
    return 0;
}

bool uh_parse_duration(const char *text, const char *default_unit, int64_t *ns)
{
    static const char digits[] = "0123456789";
    size_t whole_digits = strspn(text, digits);
    const char *fraction = text + whole_digits + (text[whole_digits] == '.');
    size_t fraction_digits = strspn(fraction, digits);
    const char *name = fraction + fraction_digits;
    name += *name == ' ';
    int64_t unit = unit_in_ns(*name ? name : default_unit);
    guint64 whole = whole_digits ? g_ascii_strtoull(text, nullptr, 10) : 0;
    if (whole_digits + fraction_digits == 0 || unit == 0 || whole >= (guint64)(UH_MAX_TIME / unit))
        return false;

    /* In halves of a nanosecond, from the last digit up, so that it rounds only once. */
    int64_t halves = 0;
    for (size_t i = fraction_digits; i > 0; i--)
        halves = (halves + 2 * unit * (fraction[i - 1] - '0')) / 10;
    *ns = (int64_t)whole * unit + (halves + 1) / 2;
    return true;
}

bool uh_parse_bytes(const char *text, int64_t *bytes)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {
        {"", 1},         {"B", 1},    {"K", 0x1p10}, {"KiB", 0x1p10}, {"kB", 1e3}, {"M", 0x1p20},
        {"MiB", 0x1p20}, {"MB", 1e6}, {"G", 0x1p30}, {"GiB", 0x1p30}, {"GB", 1e9},
    };
    char *name;
    double number = g_ascii_strtod(text, &name);
    if (name == text || name != text + strspn(text, "0123456789."))
        return false;
    name += *name == ' ';
    for (size_t i = 0; i < UH_COUNT(units); i++) {
        if (g_ascii_strcasecmp(name, units[i].name) == 0 && number * units[i].bytes < 0x1p62) {
            *bytes = llround(number * units[i].bytes);
            return true;
        }
    }
    return false;
}
