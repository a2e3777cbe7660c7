/* Answers that were slow to make, in bounded memory: the least recently used go first. Only those
 * of the trace's latest version are kept. Any thread. */
#ifndef UH_READER_CACHE_H
#define UH_READER_CACHE_H

#include "format/bytes.h"

#include <glib.h>
#include <stdint.h>

typedef struct uh_cache uh_cache;

uh_cache *uh_cache_new(size_t capacity);
void uh_cache_free(uh_cache *cache);

/* Keeps copies of the key and the answer. */
void uh_cache_put(uh_cache *cache, int64_t version, const char *key, uh_span answer);

/* Appends the answer to `out`, if it is there. */
bool uh_cache_get(uh_cache *cache, int64_t version, const char *key, GString *out);

#endif
