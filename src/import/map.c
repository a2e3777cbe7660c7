#include "import/map.h"

enum {
    FIRST_SLOT_COUNT = 256,
    SLOTS_PER_ENTRY = 2,
    TAG_BITS = 16, /* the low ones of a slot */
};

typedef struct entry {
    uint32_t value;
    uint32_t first_size;
    uint32_t second_size;
    uint8_t key[];
} entry;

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

static inline uint64_t hash_key(const uh_key *key)
{
    return mix(hash_span(key->first, 0xc2b2ae3d27d4eb4f),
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

static inline entry *entry_at(const uh_map *map, size_t offset)
{
    return (entry *)(map->entries->str + offset);
}

/* Never 0. */
static inline uint16_t tag_of(uint64_t hash)
{
    return (uint16_t)(hash >> (64 - TAG_BITS) | 1);
}

/* The slot that has the key, or the empty one where it belongs. */
static inline uint64_t *find_slot(const uh_map *map, const uh_key *key, uint64_t hash)
{
    for (uint64_t i = hash;; i++) {
        uint64_t *slot = &map->slots[i & (map->slot_count - 1)];
        const entry *found = entry_at(map, *slot >> TAG_BITS);
        if (*slot == 0 ||
            ((uint16_t)*slot == tag_of(hash) && found->first_size == key->first.size &&
             found->second_size == key->second.size && starts_with(found->key, key->first) &&
             starts_with(found->key + key->first.size, key->second)))
            return slot;
    }
}

static void grow(uh_map *map)
{
    if (!map->entries)
        map->entries = g_string_new(nullptr);
    map->slot_count = MAX(FIRST_SLOT_COUNT, 2 * map->slot_count);
    map->offsets = g_renew(size_t, map->offsets, map->slot_count / SLOTS_PER_ENTRY);
    g_free(map->slots);
    map->slots = g_new0(uint64_t, map->slot_count);

    uint32_t mask = map->slot_count - 1;
    for (uint32_t index = 0; index < map->count; index++) {
        uh_key key = uh_map_key(map, index);
        uint64_t hash = hash_key(&key);
        uint64_t i = hash;
        while (map->slots[i & mask])
            i++;
        map->slots[i & mask] = (uint64_t)map->offsets[index] << TAG_BITS | tag_of(hash);
    }
}

uint32_t uh_map_get(const uh_map *map, const uh_key *key)
{
    uint64_t slot = map->count ? *find_slot(map, key, hash_key(key)) : 0;
    return slot ? entry_at(map, slot >> TAG_BITS)->value : 0;
}

/* Returns its offset. */
static size_t add_entry(uh_map *map, const uh_key *key)
{
    size_t offset = (map->entries->len + alignof(entry) - 1) / alignof(entry) * alignof(entry);
    g_string_set_size(map->entries, offset + sizeof(entry));
    *entry_at(map, offset) = (entry){0, (uint32_t)key->first.size, (uint32_t)key->second.size};
    g_string_append_len(map->entries, (const char *)key->first.data, (gssize)key->first.size);
    g_string_append_len(map->entries, (const char *)key->second.data, (gssize)key->second.size);
    return map->offsets[map->count++] = offset;
}

void uh_map_set(uh_map *map, const uh_key *key, uint32_t value)
{
    if (map->count == map->slot_count / SLOTS_PER_ENTRY)
        grow(map);
    uint64_t hash = hash_key(key);
    uint64_t *slot = find_slot(map, key, hash);
    if (*slot == 0)
        *slot = (uint64_t)add_entry(map, key) << TAG_BITS | tag_of(hash);
    entry_at(map, *slot >> TAG_BITS)->value = value;
}

uh_key uh_map_key(const uh_map *map, uint32_t index)
{
    const entry *found = entry_at(map, map->offsets[index]);
    return (uh_key){{found->key, found->first_size},
                    {found->key + found->first_size, found->second_size}};
}

size_t uh_map_size(const uh_map *map)
{
    return map->count ? map->entries->len + map->count * sizeof *map->offsets : 0;
}

void uh_map_clear(uh_map *map)
{
    if (map->entries)
        g_string_free(map->entries, true);
    g_free(map->offsets);
    g_free(map->slots);
    *map = (uh_map){};
}
