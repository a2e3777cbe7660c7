#include "import/map.h"

enum {
    FIRST_SLOT_COUNT = 256,
    SLOTS_PER_ENTRY = 2,
};

/* With the size, this word tells apart all strings of up to eight bytes. */
static inline uint64_t last_word(const uint8_t *data, size_t size)
{
    if (size >= 8)
        return uh_load_u64(data + size - 8);
    if (size >= 4)
        return uh_load_u32(data) | (uint64_t)uh_load_u32(data + size - 4) << 32;
    return size ? data[0] | (uint64_t)data[size / 2] << 8 | (uint64_t)data[size - 1] << 16 : 0;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static inline uint64_t hash_span(uh_span span, uint64_t seed)
{
    uint64_t hash = seed * (span.size + 1);
    for (size_t i = 0; i + 8 < span.size; i += 8)
        hash = mix(hash, uh_load_u64(span.data + i));
    return mix(hash, last_word(span.data, span.size));
}

static inline uint32_t hash_key(const uh_key *key)
{
    return (uint32_t)mix(hash_span(key->first, 0xc2b2ae3d27d4eb4f),
                         hash_span(key->second, 0x165667b19e3779f9));
}

/* Keys are short, and for those this is much quicker than a call to memcmp. */
static inline bool starts_with(const uint8_t *data, uh_span span)
{
    uint64_t difference = last_word(data, span.size) ^ last_word(span.data, span.size);
    for (size_t i = 0; i + 8 < span.size; i += 8)
        difference |= uh_load_u64(data + i) ^ uh_load_u64(span.data + i);
    return difference == 0;
}

/* The slot that has the key, or the empty one where it belongs. */
static inline uint32_t *find_slot(const uh_map *map, const uh_key *key, uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        uint32_t *slot = &map->slots[i & (map->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const uh_map_entry *entry = &map->entries[*slot - 1];
        const uint8_t *stored = (const uint8_t *)map->keys->str + entry->offset;
        if (entry->hash == hash && entry->first_size == key->first.size &&
            entry->second_size == key->second.size && starts_with(stored, key->first) &&
            starts_with(stored + key->first.size, key->second))
            return slot;
    }
}

static void grow(uh_map *map)
{
    if (!map->keys)
        map->keys = g_string_new(NULL);
    map->slot_count = MAX(FIRST_SLOT_COUNT, 2 * map->slot_count);
    map->entries = g_renew(uh_map_entry, map->entries, map->slot_count / SLOTS_PER_ENTRY);
    g_free(map->slots);
    map->slots = g_new0(uint32_t, map->slot_count);

    uint32_t mask = map->slot_count - 1;
    for (uint32_t index = 0; index < map->count; index++) {
        uint32_t i = map->entries[index].hash;
        while (map->slots[i & mask])
            i++;
        map->slots[i & mask] = index + 1;
    }
}

uint32_t uh_map_get(const uh_map *map, const uh_key *key)
{
    uint32_t slot = map->count ? *find_slot(map, key, hash_key(key)) : 0;
    return slot ? map->entries[slot - 1].value : 0;
}

void uh_map_set(uh_map *map, const uh_key *key, uint32_t value)
{
    if (map->count == map->slot_count / SLOTS_PER_ENTRY)
        grow(map);
    uint32_t hash = hash_key(key);
    uint32_t *slot = find_slot(map, key, hash);
    if (*slot == 0) {
        map->entries[map->count] = (uh_map_entry){.offset = map->keys->len,
                                                  .first_size = (uint32_t)key->first.size,
                                                  .second_size = (uint32_t)key->second.size,
                                                  .hash = hash};
        *slot = ++map->count;
        g_string_append_len(map->keys, (const char *)key->first.data, (gssize)key->first.size);
        g_string_append_len(map->keys, (const char *)key->second.data, (gssize)key->second.size);
    }
    map->entries[*slot - 1].value = value;
}

uh_key uh_map_key(const uh_map *map, uint32_t index)
{
    const uh_map_entry *entry = &map->entries[index];
    const uint8_t *stored = (const uint8_t *)map->keys->str + entry->offset;
    return (uh_key){{stored, entry->first_size}, {stored + entry->first_size, entry->second_size}};
}

size_t uh_map_size(const uh_map *map)
{
    return map->count ? map->keys->len + map->count * sizeof *map->entries : 0;
}

void uh_map_clear(uh_map *map)
{
    if (map->keys)
        g_string_free(map->keys, true);
    g_free(map->entries);
    g_free(map->slots);
    *map = (uh_map){0};
}
