#include "reader/cache.h"

#include <pthread.h>

typedef struct entry {
    GList link; /* whose data is the entry */
    char *key;
    GString *answer;
} entry;

struct uh_cache {
    pthread_mutex_t lock;
    size_t capacity;
    size_t size;
    int64_t version;
    GHashTable *entries; /* by key */
    GQueue by_use;       /* the latest first */
};

static size_t size_of(const entry *e)
{
    return sizeof *e + strlen(e->key) + e->answer->allocated_len;
}

static void shrink_to(uh_cache *cache, size_t size)
{
    while (cache->size > size) {
        entry *oldest = g_queue_pop_tail_link(&cache->by_use)->data;
        g_hash_table_remove(cache->entries, oldest->key);
        cache->size -= size_of(oldest);
        g_string_free(oldest->answer, TRUE);
        g_free(oldest->key);
        g_free(oldest);
    }
}

uh_cache *uh_cache_new(size_t capacity)
{
    uh_cache *cache = g_new(uh_cache, 1);
    *cache = (uh_cache){PTHREAD_MUTEX_INITIALIZER, capacity,
                        .entries = g_hash_table_new(g_str_hash, g_str_equal)};
    return cache;
}

void uh_cache_free(uh_cache *cache)
{
    shrink_to(cache, 0);
    g_hash_table_unref(cache->entries);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

void uh_cache_put(uh_cache *cache, int64_t version, const char *key, uh_span answer)
{
    pthread_mutex_lock(&cache->lock);
    if (version > cache->version) {
        shrink_to(cache, 0);
        cache->version = version;
    }
    if (version == cache->version && !g_hash_table_contains(cache->entries, key)) {
        entry *e = g_new(entry, 1);
        *e = (entry){{.data = e},
                     g_strdup(key),
                     g_string_new_len((const char *)answer.data, (gssize)answer.size)};
        g_hash_table_insert(cache->entries, e->key, e);
        g_queue_push_head_link(&cache->by_use, &e->link);
        cache->size += size_of(e);
        shrink_to(cache, cache->capacity);
    }
    pthread_mutex_unlock(&cache->lock);
}

bool uh_cache_get(uh_cache *cache, int64_t version, const char *key, GString *out)
{
    pthread_mutex_lock(&cache->lock);
    entry *e = version == cache->version ? g_hash_table_lookup(cache->entries, key) : nullptr;
    if (e) {
        g_queue_unlink(&cache->by_use, &e->link);
        g_queue_push_head_link(&cache->by_use, &e->link);
        g_string_append_len(out, e->answer->str, (gssize)e->answer->len);
    }
    pthread_mutex_unlock(&cache->lock);
    return e != nullptr;
}
