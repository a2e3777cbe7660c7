/* The XXH64 hash with seed 0, from which every checksum is cut. */
#ifndef UH_FORMAT_HASH_H
#define UH_FORMAT_HASH_H

#include "format/bytes.h"

/* Any thread. */
uint64_t uh_hash(uh_span bytes);

/* 2^64 over the golden ratio. The top bits of its multiples spread evenly. */
#define UH_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Spreads a number over all bits. No two give the same result, and only 0 gives 0. */
static inline uint64_t uh_mix(uint64_t number)
{
    number = (number ^ number >> 32) * UH_GOLDEN_RATIO;
    return (number ^ number >> 29) * UH_GOLDEN_RATIO;
}

#endif
