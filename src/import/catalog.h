/* The catalog gives ids to an import's texts, sites and tracks, and writes their definitions.
 *
 * Ids count from 1 in order of first use. A function that returns 0 or false has met a limit of the
 * trace format, and has set the error. Spans are copied. One thread at a time may use a catalog. */
#ifndef UH_IMPORT_CATALOG_H
#define UH_IMPORT_CATALOG_H

#include "writer/writer.h"

#include <glib.h>

enum {
    UH_EMPTY_TEXT = 1 /* the id of "" */
};

typedef struct uh_catalog uh_catalog;

/* The writer must outlive the catalog. */
uh_catalog *uh_catalog_new(uh_writer *writer);
void uh_catalog_free(uh_catalog *catalog);

uint32_t uh_catalog_text(uh_catalog *catalog, uh_span text, GError **error);
uint32_t uh_catalog_text_count(const uh_catalog *catalog);

/* `name` and `category` are ids of texts. */
uint32_t uh_catalog_site(uh_catalog *catalog, uh_site_kind kind, uint32_t name, uint32_t category,
                         GError **error);

/* The id of the text that names a site. */
uint32_t uh_catalog_site_name(const uh_catalog *catalog, uint32_t site);

/* Returns the thread's track. */
uint32_t uh_catalog_thread(uh_catalog *catalog, uh_span pid, uh_span tid, GError **error);

/* A name may come before or after its owner's first use, and does not itself count as a use. The
 * last one holds. */
bool uh_catalog_name_thread(uh_catalog *catalog, uh_span pid, uh_span tid, uh_span name,
                            GError **error);
bool uh_catalog_name_process(uh_catalog *catalog, uh_span pid, uh_span name, GError **error);

/* Defines the threads and their processes. No thread may be added or named afterwards. */
void uh_catalog_define_threads(uh_catalog *catalog);

/* After that, defines and returns a new track for zones that overlap those of a thread's track. */
uint32_t uh_catalog_add_lane(uh_catalog *catalog, uint32_t thread, GError **error);

#endif
