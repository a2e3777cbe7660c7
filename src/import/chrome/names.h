/* One thread's view of the catalog, from the tokens of Chrome events to ids.
 *
 * It remembers ids by the tokens as they were written, so that most events need neither decoding
 * nor the shared catalog. A function that returns 0 or false either needs the catalog and does not
 * have it, or has set the error. */
#ifndef UH_IMPORT_CHROME_NAMES_H
#define UH_IMPORT_CHROME_NAMES_H

#include "import/catalog.h"
#include "import/chrome/event.h"
#include "import/map.h"

/* Zeroed, it is ready. */
typedef struct uh_names {
    uh_catalog *catalog; /* set only while this thread may use it */

    /* Its own. */
    uh_map tracks;
    uh_map zone_sites;
    uh_map flow_sites;
    uh_map counter_sites;
    uh_map texts;
} uh_names;

uint32_t uh_names_track(uh_names *names, const uh_chrome_event *event, GError **error);
uint32_t uh_names_zone_site(uh_names *names, const uh_chrome_event *event, GError **error);
uint32_t uh_names_flow_site(uh_names *names, const uh_chrome_event *event, GError **error);

/* A zone's site, but only if this thread remembers it. It makes no site, and 0 is no failure. */
uint32_t uh_names_known_site(const uh_names *names, const uh_chrome_event *event);

/* The site of the series that one of a counter event's arguments belongs to. */
uint32_t uh_names_counter_site(uh_names *names, const uh_chrome_event *event, const GString *series,
                               GError **error);

/* The id of the text of the event's name. */
uint32_t uh_names_text(uh_names *names, const uh_chrome_event *event, GError **error);

/* Takes a token, unless it is empty, as a trait of the event's thread or process. */
bool uh_names_describe(uh_names *names, const uh_chrome_event *event, uh_trait trait, uh_span token,
                       GError **error);

/* Takes the name of a thread or process from a metadata event, if it has one. */
bool uh_names_learn(uh_names *names, const uh_chrome_event *event, GError **error);

void uh_names_free(uh_names *names);

#endif
