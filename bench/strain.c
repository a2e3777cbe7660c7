/* Crowds of threads, and the worst that one zone can take. It prints what it measured as one line
 * of JSON.
 *
 *     bench-strain live|brief THREADS
 *     bench-strain stall ZONES */
#include "clock.h"
#include "pacing.h"

#include <unhitch.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

constexpr int rounds = 10;
constexpr int round_zones = 100;
constexpr long brief_at_once = 8;
constexpr long warm_up_frames = 20;

static pthread_barrier_t barrier;

static void *live_briefly(void *)
{
    for (int i = 0; i < round_zones; i++) {
        UH_ZONE("zone");
        unknown_work();
    }
    return nullptr;
}

static void *live_with_the_others(void *)
{
    for (int round = 0; round < rounds; round++) {
        live_briefly(nullptr);
        pthread_barrier_wait(&barrier);
    }
    return nullptr;
}

static bool run_threads(void *(*life)(void *), long count, long at_once, long zones_each)
{
    pthread_t *threads = calloc((size_t)at_once, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_barrier_init(&barrier, nullptr, (unsigned)at_once);
    bool done = threads != nullptr;
    for (long i = 0; done && i < count + at_once; i++) {
        if (i >= at_once)
            pthread_join(threads[i % at_once], nullptr);
        done = i >= count || pthread_create(&threads[i % at_once], &attributes, life, nullptr) == 0;
    }
    free(threads);
    printf("{\"zones\": %ld}\n", count * zones_each);
    return done;
}

static struct rusage usage_of_thread(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

/* The time from each zone to the next, whether or not they are being recorded. */
static bool time_each_zone(long frames)
{
    size_t count = (size_t)frames * FRAME_ZONES;
    double *ticks = malloc(count * sizeof *ticks);
    if (!ticks)
        return false;
    memset(ticks, 1, count * sizeof *ticks);
    long faults = 0;
    for (long frame = -warm_up_frames; frame < frames; frame++) {
        sleep_ms(PAUSE_MS);
        double *times = ticks + (frame < 0 ? 0 : frame) * FRAME_ZONES;
        long faults_before = usage_of_thread().ru_minflt;
        uint64_t before = read_counter();
        for (int i = 0; i < FRAME_ZONES; i++) {
            {
                UH_ZONE("zone");
                unknown_work();
            }
            uint64_t now = read_counter();
            times[i] = (double)(int64_t)(now - before);
            before = now;
        }
        faults += frame < 0 ? 0 : usage_of_thread().ru_minflt - faults_before;
    }
    median(ticks, count);
    printf("{\"zones\": %ld, \"stall_ns\": %.0f, \"faults\": %ld}\n",
           (warm_up_frames + frames) * FRAME_ZONES,
           ticks[count - count / 10000 - 1] / measure_ticks_per_ns(), faults);
    free(ticks);
    return true;
}

static bool run(const char *work, long count)
{
    if (count > 0 && strcmp(work, "live") == 0)
        return run_threads(live_with_the_others, count, count, rounds * round_zones);
    if (count >= brief_at_once && strcmp(work, "brief") == 0)
        return run_threads(live_briefly, count, brief_at_once, round_zones);
    if (count > 0 && strcmp(work, "stall") == 0)
        return time_each_zone((count + FRAME_ZONES - 1) / FRAME_ZONES);
    fputs("usage: bench-strain live|brief THREADS\n       bench-strain stall ZONES\n", stderr);
    return false;
}

int main(int argc, char **argv)
{
    return run(argc > 1 ? argv[1] : "", argc > 2 ? strtol(argv[2], nullptr, 10) : 0) ? EXIT_SUCCESS
                                                                                     : EXIT_FAILURE;
}
