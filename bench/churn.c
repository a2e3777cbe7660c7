/* Allocates and frees, 10 calls deep, in a program that knows nothing of any profiler. It prints
 * the CPU time that this took its thread, and the floor.
 *
 *     bench-churn PAIRS */
#include "clock.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int DEPTH = 10;

static void *volatile block;

[[gnu::noinline]] static void descend(int depth, long pairs)
{
    if (depth > 1) {
        descend(depth - 1, pairs);
    } else {
        for (long i = 0; i < pairs; i++) {
            block = malloc(16 + (size_t)i % 16 * 16);
            free(block);
        }
    }
    /* So that the call above stays one. */
    block = nullptr;
}

int main(int argc, char **argv)
{
    long pairs = argc == 2 ? strtol(argv[1], nullptr, 10) : 0;
    if (pairs <= 0) {
        fputs("usage: bench-churn PAIRS\n", stderr);
        return EXIT_FAILURE;
    }
    double start_ns = thread_cpu_ns();
    descend(DEPTH, pairs);
    double taken_ns = thread_cpu_ns() - start_ns;
    printf("{\"thread_cpu_ns\": %.0f, \"floor_ns\": %.2f}\n", taken_ns, measure_floor_ns());
    return EXIT_SUCCESS;
}
