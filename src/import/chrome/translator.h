/* A translator turns stretches of a Chrome trace's array of events into items for the sorters.
 *
 * Each thread has its own. A scan touches nothing that is shared, and can be taken back, so a
 * thread may scan text that it only guesses to start between two events. */
#ifndef UH_IMPORT_CHROME_TRANSLATOR_H
#define UH_IMPORT_CHROME_TRANSLATOR_H

#include "import/chrome/marks.h"

/* Where all translators deliver. */
typedef struct uh_chrome_sink {
    uh_catalog *catalog;
    uh_marks *marks;
    uh_sorter *async;
    uh_sorter *edges;
    uh_sorter *zones; /* and moments */
    bool zones_only;
} uh_chrome_sink;

typedef struct uh_chrome_totals {
    uh_extent extent;
    int64_t events;       /* that have a phase */
    int64_t other_values; /* in the array, apart from empty objects */
    int64_t bad_events;
    int64_t not_imported;
    bool cut; /* the file stops short */
} uh_chrome_totals;

/* A stretch of the file, followed by UH_JSON_PADDING bytes of room. */
typedef struct uh_chunk {
    uint8_t *data;
    size_t size;
    uint64_t offset;
} uh_chunk;

typedef enum uh_scan_outcome {
    UH_SCAN_MORE,      /* the text stopped; `at` is past the last whole event and its separators */
    UH_SCAN_CLOSED,    /* `at` is past the array's closing bracket */
    UH_SCAN_MALFORMED, /* `at` is the byte at fault */
} uh_scan_outcome;

typedef struct uh_scan {
    uh_scan_outcome outcome;
    size_t at;
    const char *problem; /* static; only if malformed */
} uh_scan;

typedef struct uh_translator uh_translator;

/* The sink must outlive the translator. */
uh_translator *uh_translator_new(const uh_chrome_sink *sink);
void uh_translator_free(uh_translator *translator);

/* Scans the events in a chunk, which must stay as it is until one of the next two is called. */
uh_scan uh_translator_scan(uh_translator *translator, uh_chunk chunk);

/* Takes back the scan. */
void uh_translator_discard(uh_translator *translator);

/* Completes the scan with what needs the catalog, and adds it to the totals. Translators must take
 * turns at this, in the order of their chunks, so that ids do not depend on timing. */
bool uh_translator_commit(uh_translator *translator, uh_chrome_totals *totals, GError **error);

/* Hands committed items to the sorters: all of them, or only full batches. */
bool uh_translator_spill(uh_translator *translator, bool all, GError **error);

#endif
