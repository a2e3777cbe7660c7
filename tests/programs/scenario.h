/* What the test programs share: each is a list of scenarios, chosen by its first argument. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unhitch.h>
#include <unistd.h>

typedef struct scenario {
    const char *name;
    void (*play)(long number); /* the second argument, or 0 */
} scenario;

#define SCENARIO(function) {#function, function}

static inline int play(const scenario *scenarios, int argc, char **argv)
{
    for (const scenario *s = scenarios; s->name && argc > 1; s++) {
        if (strcmp(s->name, argv[1]) == 0) {
            s->play(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
            return 0;
        }
    }
    return 99;
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void spin_us(int64_t us)
{
    for (int64_t end = clock_ns(CLOCK_MONOTONIC) + us * 1000; clock_ns(CLOCK_MONOTONIC) < end;)
        continue;
}

static inline void work(long zones)
{
    for (long i = 0; i < zones; i++) {
        UH_ZONE("work");
    }
}

/* Tells the test where the program is, and waits for its leave to go on. */
static inline void meet(const char *place)
{
    printf("%s %d\n", place, (int)getpid());
    fflush(stdout);
    getchar();
}

#endif
