/* Writing out every zone of a question's window and tracks, whole and with its notes, on all cores.
 *
 * Zones come track by track and nearly in order of beginning: one that lasts across blocks of the
 * trace comes when it ends. A zone that takes time never precedes a parent that starts with it, as
 * order is all that tells some readers which is which. */
#ifndef UH_EXPORT_LISTING_H
#define UH_EXPORT_LISTING_H

#include "export/outlet.h"
#include "query/query.h"
#include "reader/replay.h"

/* Its functions are called from several threads at once. Sites are those of a replay. */
typedef struct uh_lister {
    /* `notes` holds the records of the zone's arguments and budget, and then one for each heap that
     * it allocated from. */
    void (*zone)(GString *out, const void *context, uint32_t track, const uh_zone *zone,
                 uh_span notes);

    /* For all other notes. May be NULL. */
    void (*moment)(GString *out, const void *context, uint32_t track, const uh_note *note);

    const void *context;
} uh_lister;

void uh_list_zones(const uh_question *question, const uh_lister *lister, uh_outlet *outlet);

/* Appends `prefix` and the arguments and allocations among a zone's notes as a JSON object, if
 * there are any. */
void uh_append_arguments(GString *out, const uh_trace *trace, const char *prefix, uh_span notes);

#endif
