/* What the formats for machines share: quick output of many small values. Main thread only. */
#ifndef UH_CLI_OUTPUT_H
#define UH_CLI_OUTPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void uh_append_integer(GString *out, int64_t value);

/* With as few digits as read back to the same number. */
void uh_append_real(GString *out, double value);

/* Appends one of a trace's texts as plain UTF-8, in which a NUL is a NUL. */
void uh_append_plain(GString *out, const char *text);

/* Writes the bytes to standard output and empties `out`, if there are many or this is the end. */
void uh_emit(GString *out, bool end);

#endif
