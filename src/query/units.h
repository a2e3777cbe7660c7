/* The figures that only the tools show, and times as people write them. Any thread. */
#ifndef UH_QUERY_UNITS_H
#define UH_QUERY_UNITS_H

#include "format/figures.h"

uh_figure uh_show_bytes(int64_t bytes); /* 3.1 MiB */
uh_figure uh_show_real(double value);   /* 0.33333 */

/* Reads a time such as "1.5s" exactly. A bare number is in `default_unit`, unless that is NULL. */
bool uh_parse_duration(const char *text, const char *default_unit, int64_t *ns);

/* Reads a size such as "512", "1.5 MiB" or "64k". Only kB, MB and GB are powers of 1000. */
bool uh_parse_bytes(const char *text, int64_t *bytes);

#endif
