/* A quarry without a window: rocks fall through a cave while lidars watch, at 60 frames a second.
 * It makes two mistakes that real games make, for unhitch to find. It spawns all the debris of a
 * blast in one frame, and it loads a level on the main thread.
 *
 *     unhitch record -o demo.unhitch -- unhitch-demo [FRAMES]
 *     unhitch spikes demo.unhitch */
#include "level.h"
#include "lidar.h"
#include "workers.h"
#include "world.h"

#include <unhitch.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    FRAMES_PER_SECOND = 60,
    DEFAULT_FRAMES = 4 * FRAMES_PER_SECOND,
    WORKER_COUNT = 2,
    SECOND_NS = 1000000000,
};

typedef struct game {
    world *world;
    workers *workers;
    FILE *next_level;
    long blast_frame;
    long load_frame;
    lidar lidars[LIDAR_COUNT];
} game;

static bool update(game *self, long frame)
{
    UH_ZONE("update");
    if (frame == self->load_frame) {
        uh_bookmark("into the deep cave");
        if (!level_load("deep cave", self->next_level, world_space(self->world)))
            return false;
    }
    if (frame == self->blast_frame)
        world_blast(self->world);
    world_rain(self->world);
    world_clear_away(self->world);
    return true;
}

static void scan_job(void *context, int index)
{
    game *self = context;
    lidar_scan(&self->lidars[index], world_space(self->world));
}

/* The space stands still meanwhile, so the workers can all read it at once. */
static void sense(game *self)
{
    UH_ZONE("sense");
    workers_run(self->workers, scan_job, self, LIDAR_COUNT);

    int seen = 0;
    for (int i = 0; i < LIDAR_COUNT; i++)
        seen += self->lidars[i].objects;
    UH_COUNTER("objects seen", seen);
}

static bool run_frame(game *self, long frame)
{
    UH_FRAME("main", 16.6);
    if (!update(self, frame))
        return false;
    world_step(self->world, 1.0 / FRAMES_PER_SECOND);
    sense(self);
    return true;
}

/* Stands in for a display's vertical sync. It is outside the frame, which thus shows only work. */
static void wait_for_refresh(void)
{
    const long period_ns = SECOND_NS / FRAMES_PER_SECOND;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ns = (long long)now.tv_sec * SECOND_NS + now.tv_nsec;
    nanosleep(&(struct timespec){.tv_nsec = period_ns - (long)(now_ns % period_ns)}, nullptr);
}

static bool start(game *self)
{
    UH_ZONE("start");
    self->world = world_new();
    self->workers = workers_new(WORKER_COUNT);
    self->next_level = level_generate(2);
    FILE *first_level = level_generate(1);
    bool started = self->world && self->workers && self->next_level && first_level &&
                   level_load("open pit", first_level, world_space(self->world));
    if (first_level)
        fclose(first_level);

    for (int i = 0; i < LIDAR_COUNT; i++)
        self->lidars[i].position = cpv(LEVEL_WIDTH * (i + 0.5) / LIDAR_COUNT, LEVEL_HEIGHT * 0.8);
    return started;
}

static void stop(game *self)
{
    if (self->next_level)
        fclose(self->next_level);
    workers_free(self->workers);
    world_free(self->world);
}

static bool play(long frames)
{
    game self = {.blast_frame = frames / 3, .load_frame = frames / 3 * 2};
    bool fine = start(&self);
    for (long frame = 0; fine && frame < frames; frame++) {
        wait_for_refresh();
        fine = run_frame(&self, frame);
    }
    if (!fine)
        perror("unhitch-demo");
    stop(&self);
    return fine;
}

int main(int argc, char **argv)
{
    char *rest = nullptr;
    long frames = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_FRAMES;
    if (argc > 2 || frames < 1 || (rest && *rest)) {
        fputs("usage: unhitch-demo [FRAMES]\n", stderr);
        return 2;
    }

    uh_thread_name("main");
    uh_label("scene", "quarry");
    uh_label("chipmunk", cpVersionString);
    return play(frames) ? EXIT_SUCCESS : EXIT_FAILURE;
}
