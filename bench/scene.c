#include "scene.h"

#include "clock.h"
#include "profiler.h"
#include "random.h"

#include <math.h>
#include <stdbool.h>

enum {
    SHORTEST_NS = 50,
    LONGEST_NS = 500,
    MEAN_ENTITIES = 400,
};

typedef struct scene {
    uint64_t random;
    uint32_t least_ticks;
    uint32_t spread_ticks;
    long zones;
} scene;

#define SCOPE(self, name)                                                                          \
    ZONE(name);                                                                                    \
    (self)->zones++

#define STEP(self, name)                                                                           \
    do {                                                                                           \
        SCOPE(self, name);                                                                         \
        stay_busy(self);                                                                           \
    } while (0)

static void stay_busy(scene *self)
{
    uint64_t start = read_counter();
    uint32_t ticks = self->least_ticks + random_below(&self->random, self->spread_ticks);
    while (read_counter() - start < ticks)
        continue;
}

static bool one_in(scene *self, uint32_t odds)
{
    return random_below(&self->random, odds) == 0;
}

static void think(scene *self)
{
    SCOPE(self, "think");
    STEP(self, "perceive");
    STEP(self, "choose goal");
    if (one_in(self, 8))
        STEP(self, "find path");
    STEP(self, "steer");
}

static void move_body(scene *self)
{
    SCOPE(self, "move body");
    STEP(self, "apply forces");
    STEP(self, "find pairs");
    while (one_in(self, 3)) {
        STEP(self, "collide");
        STEP(self, "solve contact");
    }
    STEP(self, "integrate");
}

static void animate(scene *self)
{
    SCOPE(self, "animate");
    STEP(self, "sample clip");
    if (one_in(self, 4))
        STEP(self, "blend poses");
    STEP(self, "solve limbs");
    STEP(self, "skin");
}

static void run_script(scene *self)
{
    SCOPE(self, "run script");
    STEP(self, "read events");
    STEP(self, "interpret");
    if (one_in(self, 16))
        STEP(self, "collect garbage");
    STEP(self, "write state");
}

static void mix_voice(scene *self)
{
    SCOPE(self, "mix voice");
    STEP(self, "decode");
    STEP(self, "resample");
    STEP(self, "filter");
    STEP(self, "pan");
}

static void draw(scene *self)
{
    SCOPE(self, "draw");
    STEP(self, "cull");
    if (one_in(self, 4))
        return;
    STEP(self, "pick detail");
    if (one_in(self, 8))
        STEP(self, "bind material");
    STEP(self, "set uniforms");
    STEP(self, "cast shadow");
    STEP(self, "submit");
}

static void for_each_entity(scene *self, void (*update)(scene *))
{
    uint32_t entities = MEAN_ENTITIES / 2 + random_below(&self->random, MEAN_ENTITIES);
    for (uint32_t i = 0; i < entities; i++)
        update(self);
}

#define SYSTEM(self, name, update)                                                                 \
    do {                                                                                           \
        SCOPE(self, name);                                                                         \
        for_each_entity(self, update);                                                             \
    } while (0)

static void play_frame(scene *self)
{
    FRAME("frame");
    self->zones++;
    SYSTEM(self, "ai", think);
    SYSTEM(self, "physics", move_body);
    SYSTEM(self, "animation", animate);
    SYSTEM(self, "scripts", run_script);
    SYSTEM(self, "audio", mix_voice);
    SYSTEM(self, "render", draw);
}

long play_scene(long zones)
{
    /* A zone outlasts its busy loop by the reads of the counter at either end. */
    double least_ns = fmax((double)SHORTEST_NS - measure_floor_ns(), 0);
    double ticks_per_ns = measure_ticks_per_ns();
    scene self = {
        .random = 1,
        .least_ticks = (uint32_t)(least_ns * ticks_per_ns),
        .spread_ticks = (uint32_t)((LONGEST_NS - SHORTEST_NS) * ticks_per_ns),
        .zones = 0,
    };
    while (self.zones < zones)
        play_frame(&self);
    return self.zones;
}
