/* A zone's metadata: argument records, one after another. Of those with one key, the last holds.
 * Any thread. */
#ifndef UH_QUERY_SEARCH_ARGUMENTS_H
#define UH_QUERY_SEARCH_ARGUMENTS_H

#include "query/report.h"

typedef struct uh_argument_note uh_argument;

/* An argument as a row of a report. */
typedef struct uh_datum {
    const char *key;
    uh_value value;
} uh_datum;

extern const uh_field uh_datum_fields[];

/* Its texts stay the cursor's. Returns false at the end. */
bool uh_take_argument(uh_cursor *records, uh_argument *argument);

/* Returns false if none has the key. */
bool uh_argument_named(uh_span records, uh_span key, uh_argument *argument);

/* Drops the records that later ones override. */
void uh_keep_latest(GByteArray *records);

/* A uh_datum for each key. The report owns them. */
uh_rows uh_metadata_rows(uh_report *report, uh_span records);

/* A value for people, without separators. The report owns the text. */
const char *uh_value_text(uh_report *report, uh_value value);

static inline uh_span uh_span_of(const GByteArray *bytes)
{
    return (uh_span){bytes->data, bytes->len};
}

static inline bool uh_same_bytes(uh_span a, uh_span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

#endif
