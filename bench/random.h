/* Repeatable random numbers that cost next to nothing. The caller owns the state. */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <stdint.h>

/* Uniform from 0 to `bound` - 1. This is Knuth's MMIX generator, whose high bits are the good ones.
 */
static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

#endif
