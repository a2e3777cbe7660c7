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

/* The texts that may be said of a process or a thread. */
typedef enum uh_trait {
    UH_PROCESS_NAME,
    UH_PROCESS_OS_ID, /* where that is not its pid */
    UH_PROCESS_BUILD_ID,
    UH_PROCESS_CLOCK,
    UH_THREAD_NAME,    /* this and the rest are a thread's */
    UH_THREAD_OS_ID,   /* where that is not its tid */
    UH_THREAD_KIND,    /* one of uh_track_kind_names */
    UH_THREAD_LANE_OF, /* the tid of an earlier thread of its process */
    UH_TRAITS,
} uh_trait;

typedef struct uh_catalog uh_catalog;

/* The writer must outlive the catalog. */
uh_catalog *uh_catalog_new(uh_writer *writer);
void uh_catalog_free(uh_catalog *catalog);

uint32_t uh_catalog_text(uh_catalog *catalog, uh_span text, GError **error);
uint32_t uh_catalog_text_count(const uh_catalog *catalog);

/* `name` and `category` are ids of texts. */
uint32_t uh_catalog_site(uh_catalog *catalog, uh_site_kind kind, uint32_t name, uint32_t category,
                         GError **error);

/* Gives a site another kind, and a place. It is still found as it was before. */
void uh_catalog_redefine_site(uh_catalog *catalog, uint32_t site, uh_site_kind kind, uh_span file,
                              int64_t line);

/* Each site's uh_site_kind, by id. It is valid until a site is added. */
const uint8_t *uh_catalog_site_kinds(const uh_catalog *catalog);

/* The id of the text that names a site. */
uint32_t uh_catalog_site_name(const uh_catalog *catalog, uint32_t site);

/* Tallies `counts`, which go by the ids of texts up to `last_name`, as events of those names. */
bool uh_catalog_tally(uh_catalog *catalog, uh_tally_kind kind, const int64_t *counts,
                      uint32_t last_name, GError **error);

/* Returns the thread's track. */
uint32_t uh_catalog_thread(uh_catalog *catalog, uh_span pid, uh_span tid, GError **error);

/* The id of the process that a thread is in. */
uint32_t uh_catalog_process(const uh_catalog *catalog, uint32_t thread);

/* Returns a new async track in a thread's process, which from then on counts as a thread here.
 * `name` is the id of a text, and `owner` the track that it is a lane of, or 0. */
uint32_t uh_catalog_add_async(uh_catalog *catalog, uint32_t thread, uint32_t name, uint32_t owner,
                              GError **error);

/* A trait may come before or after its owner's first use, and does not itself count as a use. The
 * last one holds. For a process's trait, `tid` is ignored. */
bool uh_catalog_describe(uh_catalog *catalog, uh_span pid, uh_span tid, uh_trait trait,
                         uh_span text, GError **error);

/* Defines the threads and their processes. No thread may be added or described afterwards. */
void uh_catalog_define_threads(uh_catalog *catalog);

/* After that, defines and returns a new track for zones that overlap those of a thread's track. */
uint32_t uh_catalog_add_lane(uh_catalog *catalog, uint32_t thread, GError **error);

#endif
