/* The drain's reading of a ring's catalog: which site in the trace each of the process's own is.
 * The drain's thread only. */
#ifndef UH_DRAIN_SITES_H
#define UH_DRAIN_SITES_H

#include "drain/ledger.h"
#include "format/ring.h"

/* With `ledger` and `ring` set and the rest zeroed, it is ready. */
typedef struct uh_sites {
    uh_ledger *ledger;
    const uh_ring *ring;
    size_t next_word; /* in the catalog */
    uint32_t *ids;    /* by the process's id; 0 where that is not known yet */
    size_t capacity;
    uint32_t *key_places; /* by the process's id: 1 more than an offset in `keys`, or 0 */
    size_t key_capacity;
    uh_buffer keys;   /* texts, each after its size */
    uint32_t highest; /* of the process's ids in the catalog */
} uh_sites;

/* Takes in the sites that are new. */
void uh_sites_update(uh_sites *sites);

/* The trace's id for one of the process's, or 0 if no thread can have used that. */
uint32_t uh_sites_resolve(uh_sites *sites, uint32_t id);

/* The text of a key, until the next call here. Its data is NULL if no thread can have used it. */
uh_span uh_sites_key(uh_sites *sites, uint32_t id);

void uh_sites_free(uh_sites *sites);

/* Copies out the payload behind a head, which is `words[0]`, and checks it. It lies within `count`
 * words and `capacity` bytes, or else is not sound. Returns its type, or 0. */
uh_payload_type uh_copy_payload(const uint64_t *words, size_t count, uint8_t *bytes,
                                size_t capacity, size_t *size);

#endif
