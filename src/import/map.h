/* A hash table from a pair of byte strings to a number other than 0.
 *
 * An import looks up two of these for each event, and may hold millions of entries. GHashTable
 * would cost an allocation for each key and two calls for each look-up.
 *
 * One thread at a time may use a map. Zeroed, it is empty and ready. */
#ifndef UH_IMPORT_MAP_H
#define UH_IMPORT_MAP_H

#include "format/bytes.h"

#include <glib.h>

typedef struct uh_key {
    uh_span first;
    uh_span second;
} uh_key;

typedef struct uh_map {
    uint32_t count;

    /* The map's own. */
    uint32_t slot_count;
    uint64_t *slots;  /* where an entry is, and part of its hash; or 0 */
    size_t *offsets;  /* of the entries, oldest first */
    GString *entries; /* each with its key, so that a look-up misses the cache at most twice */
} uh_map;

/* Returns the key's value, or 0. */
uint32_t uh_map_get(const uh_map *map, const uh_key *key);

/* Sets the value of a key, which is copied. Each half must be under 4 GiB. */
void uh_map_set(uh_map *map, const uh_key *key, uint32_t value);

/* The key that was added after `index` others. It is valid until the map next changes. */
uh_key uh_map_key(const uh_map *map, uint32_t index);

/* The bytes that the keys and their entries take. */
size_t uh_map_size(const uh_map *map);

/* Frees the memory and leaves the map empty and ready. */
void uh_map_clear(uh_map *map);

#endif
