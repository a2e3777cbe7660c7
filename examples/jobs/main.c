/* A game's frames on a job system with fibers. Each frame moves a flock of particles in slices.
 * Every hundredth also sorts them by depth, and an asset streams in over several frames meanwhile.
 *
 *     unhitch record -- unhitch-jobs [FRAMES]
 *     unhitch spikes unhitch-jobs.unhitch */
#include "scheduler.h"

#include <unhitch.h>

#include <math.h>
#include <stdlib.h>

constexpr int slices = 8;
constexpr int slice_size = 8192;
constexpr long frames_per_sort = 100;
constexpr long frames_per_asset = 30;

typedef struct particle {
    float depth;
    float speed;
} particle;

static particle flock[slices][slice_size];

static void move_slice(void *slice)
{
    for (particle *p = slice; p < (particle *)slice + slice_size; p++) {
        p->speed -= 0.1F * sinf(p->depth);
        p->depth += 0.1F * p->speed;
    }
}

static int by_depth(const void *left, const void *right)
{
    float a = ((const particle *)left)->depth;
    float b = ((const particle *)right)->depth;
    return (a > b) - (a < b);
}

/* This job is suspended inside its zone, and goes on wherever a thread is free. */
static void simulate(void *frame)
{
    group moves = {};
    for (int i = 0; i < slices; i++)
        job_spawn(&moves, "move particles", move_slice, flock[i]);
    job_wait(&moves);
    if (*(long *)frame % frames_per_sort == frames_per_sort / 2) {
        UH_ZONE("sort by depth");
        qsort(flock, (size_t)slices * slice_size, sizeof(particle), by_depth);
    }
}

static void unpack(void *frame)
{
    UH_ASYNC_END("stream an asset", *(long *)frame / frames_per_asset);
}

int main(int argc, char **argv)
{
    long frames = argc > 1 ? strtol(argv[1], nullptr, 10) : 400;
    for (int i = 0; i < slices * slice_size; i++)
        flock[i / slice_size][i % slice_size].depth = cosf((float)i);
    uh_thread_name("main");
    scheduler_start(2);
    for (long frame = 0; frame < frames; frame++) {
        UH_FRAME("frame", 4);
        group jobs = {};
        if (frame % frames_per_asset == 0)
            UH_ASYNC_BEGIN("stream an asset", frame / frames_per_asset);
        if (frame % frames_per_asset == 5)
            job_spawn(&jobs, "unpack", unpack, &frame);
        job_spawn(&jobs, "simulate", simulate, &frame);
        job_wait(&jobs);
    }
    scheduler_stop();
    return EXIT_SUCCESS;
}
