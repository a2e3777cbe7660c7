/* Counts and times as people read them, in reports and in a program's own log. Any thread. */
#ifndef UH_FORMAT_FIGURES_H
#define UH_FORMAT_FIGURES_H

#include <stdint.h>

/* Returned by value, so that it can stand among a call's arguments. */
typedef struct uh_figure {
    char text[32];
} uh_figure;

uh_figure uh_show_count(int64_t count); /* 1,234,567 */
uh_figure uh_show_duration(int64_t ns); /* 412 us, 16.7 ms */
uh_figure uh_show_time(int64_t ns);     /* 12.345678 s */

/* The ending of a regular English noun that follows this count. */
static inline const char *uh_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
