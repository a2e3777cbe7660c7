/* Seeded random numbers, so that a failure can be had again. */
#ifndef DICE_H
#define DICE_H

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A long loop over seeds or bytes may take one in this many. ThreadSanitizer is ten times as slow,
 * and finds a race in a few cases as surely as in many. */
#if __has_feature(thread_sanitizer)
constexpr unsigned STRIDE = 7;
#else
constexpr unsigned STRIDE = 1;
#endif

/* From 0 up to but not including `limit`. */
static inline int64_t roll(GRand *dice, int64_t limit)
{
    uint64_t high = g_rand_int(dice);
    return (int64_t)((high << 32 | g_rand_int(dice)) % (uint64_t)limit);
}

static inline int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The lower middle, by sorting. */
static inline int64_t sorted_median(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2];
}

#endif
