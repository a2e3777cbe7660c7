/* Figures as people read and write them. Any thread. */
#ifndef UH_QUERY_UNITS_H
#define UH_QUERY_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that it can stand among a call's arguments. */
typedef struct uh_figure {
    char text[32];
} uh_figure;

uh_figure uh_show_count(int64_t count); /* 1,234,567 */
uh_figure uh_show_duration(int64_t ns); /* 412 us, 16.7 ms */
uh_figure uh_show_time(int64_t ns);     /* 12.345678 s */
uh_figure uh_show_bytes(int64_t bytes); /* 3.1 MiB */
uh_figure uh_show_real(double value);   /* 0.33333 */

/* The ending of a regular English noun that follows this count. */
static inline const char *uh_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Reads, exactly, a time such as "1.5s". A bare number is in `default_unit`, unless that is NULL.
 */
bool uh_parse_duration(const char *text, const char *default_unit, int64_t *ns);

#endif
