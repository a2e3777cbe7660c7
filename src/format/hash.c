/* Written out here because the recorder may depend on nothing but libc. */
#include "format/hash.h"

static const uint64_t prime1 = 0x9e3779b185ebca87;
static const uint64_t prime2 = 0xc2b2ae3d27d4eb4f;
static const uint64_t prime3 = 0x165667b19e3779f9;
static const uint64_t prime4 = 0x85ebca77c2b2ae63;
static const uint64_t prime5 = 0x27d4eb2f165667c5;

enum {
    STRIPE = 32
};

static uint64_t rotate(uint64_t value, int bits)
{
    return value << bits | value >> (64 - bits);
}

static uint64_t mix(uint64_t lane, uint64_t word)
{
    return rotate(lane + word * prime2, 31) * prime1;
}

static uint64_t fold(uint64_t hash, uint64_t lane)
{
    return (hash ^ mix(0, lane)) * prime1 + prime4;
}

static uint64_t hash_stripes(const uint8_t *at, size_t stripes)
{
    uint64_t a = prime1 + prime2;
    uint64_t b = prime2;
    uint64_t c = 0;
    uint64_t d = 0 - prime1;
    for (; stripes > 0; stripes--, at += STRIPE) {
        a = mix(a, uh_load_u64(at));
        b = mix(b, uh_load_u64(at + 8));
        c = mix(c, uh_load_u64(at + 16));
        d = mix(d, uh_load_u64(at + 24));
    }
    uint64_t hash = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
    return fold(fold(fold(fold(hash, a), b), c), d);
}

uint64_t uh_hash(uh_span bytes)
{
    size_t stripes = bytes.size / STRIPE;
    uint64_t hash = (stripes ? hash_stripes(bytes.data, stripes) : prime5) + bytes.size;

    size_t i = stripes * STRIPE;
    for (; i + 8 <= bytes.size; i += 8)
        hash = rotate(hash ^ mix(0, uh_load_u64(bytes.data + i)), 27) * prime1 + prime4;
    for (; i + 4 <= bytes.size; i += 4)
        hash = rotate(hash ^ uh_load_u32(bytes.data + i) * prime1, 23) * prime2 + prime3;
    for (; i < bytes.size; i++)
        hash = rotate(hash ^ bytes.data[i] * prime5, 11) * prime1;

    hash = (hash ^ hash >> 33) * prime2;
    hash = (hash ^ hash >> 29) * prime3;
    return hash ^ hash >> 32;
}
