/* The drain's reading of a ring's catalog: which site in the trace each of the process's own is. It
 * reads an entry when an event first needs it. The drain's thread only. */
#ifndef UH_DRAIN_SITES_H
#define UH_DRAIN_SITES_H

#include "drain/ledger.h"
#include "format/ring.h"

/* With `ledger` and `ring` set and the rest zeroed, it is ready. */
typedef struct uh_sites {
    uh_ledger *ledger;
    const uh_ring *ring;
    uint32_t *ids; /* by the process's id; 0 where that is not known yet */
    size_t capacity;
    uint32_t highest; /* of the process's ids that had an entry */

    uh_table name_places; /* by the process's id: 1 more than an offset in `names` */
    uh_buffer names;      /* texts, each after its size */

    uh_table changeable; /* by the process's id: what `entries` held when it was last read */
    uint64_t changes;    /* the ring's count, likewise */
} uh_sites;

/* Takes in the new names and places of sites. */
void uh_sites_update(uh_sites *sites);

/* The trace's id for one of the process's, or 0 if no thread can have used that. */
uint32_t uh_sites_resolve(uh_sites *sites, uint32_t id);

/* Whether the catalog has a sound entry for an id. */
bool uh_sites_know(uh_sites *sites, uint32_t id);

/* A site's name, until the next call here. Its data is NULL if no thread can have used it. */
uh_span uh_sites_name(uh_sites *sites, uint32_t id);

void uh_sites_free(uh_sites *sites);

/* Copies out the payload behind a head, which is `words[0]`, and checks it. It lies within `count`
 * words and `capacity` bytes, or else is not sound. Returns its type, or 0. */
uh_payload_type uh_copy_payload(const uint64_t *words, size_t count, uint8_t *bytes,
                                size_t capacity, size_t *size);

#endif
