#include "world.h"

#include "level.h"

#include <chipmunk/chipmunk_structs.h>
#include <unhitch.h>

#include <stdlib.h>

enum {
    MAX_ROCKS = 4096,
    RAIN_PER_FRAME = 3,
    BLAST_DEBRIS = 1000,
    OUTLINE_POINTS = 12,
    PLACES_TRIED = 24,
    SUBSTEPS = 2,
};

typedef struct rock {
    cpShape *shape;
    double expiry;
} rock;

typedef struct rock_kind {
    cpBB area;
    cpFloat radius;
    cpFloat speed;
    double lifetime; /* the longest, in seconds */
} rock_kind;

static const rock_kind boulder = {{100, 880, LEVEL_WIDTH - 100, LEVEL_HEIGHT}, 14, 50, 4};
static const rock_kind debris = {{100, 200, LEVEL_WIDTH - 100, 780}, 5, 200, 0.5};

struct world {
    cpSpace *space;
    double time;
    unsigned short random_state[3];
    int rock_count;
    rock rocks[MAX_ROCKS];
};

static double random_between(world *self, double low, double high)
{
    return low + (high - low) * erand48(self->random_state);
}

static cpVect random_vector(world *self, cpFloat length)
{
    return cpvmult(cpvforangle(random_between(self, 0, 2 * CP_PI)), length);
}

/* Takes the roomiest of some random places, which spreads rocks evenly and keeps them apart. */
static cpVect find_room(world *self, const rock_kind *kind)
{
    UH_ZONE("find room");
    const cpFloat plenty = 8 * kind->radius;
    cpVect best = cpBBCenter(kind->area);
    cpFloat best_room = -plenty;
    for (int i = 0; i < PLACES_TRIED; i++) {
        cpVect place;
        place.x = random_between(self, kind->area.l, kind->area.r);
        place.y = random_between(self, kind->area.b, kind->area.t);
        cpPointQueryInfo nearest;
        cpSpacePointQueryNearest(self->space, place, plenty, CP_SHAPE_FILTER_ALL, &nearest);
        if (nearest.distance > best_room) {
            best = place;
            best_room = nearest.distance;
        }
    }
    return best;
}

static cpShape *add_body(world *self, const rock_kind *kind, cpVect place)
{
    UH_ZONE("add body");
    cpBody *body = cpSpaceAddBody(self->space, cpBodyNew(0, 0));
    UH_ALLOCATE("physics", body, sizeof *body);
    cpBodySetPosition(body, place);
    cpBodySetVelocity(body, random_vector(self, kind->speed));

    /* Chipmunk takes the convex hull of the points, and the body's mass from its density. */
    cpVect points[OUTLINE_POINTS];
    for (int i = 0; i < OUTLINE_POINTS; i++)
        points[i] = random_vector(self, kind->radius * random_between(self, 0.6, 1));
    cpShape *shape = cpPolyShapeNew(body, OUTLINE_POINTS, points, cpTransformIdentity, 0.5);
    UH_ALLOCATE("physics", shape, sizeof(cpPolyShape));
    cpShapeSetDensity(shape, 1);
    cpShapeSetFriction(shape, 0.6);
    return cpSpaceAddShape(self->space, shape);
}

static void spawn(world *self, const rock_kind *kind, int count)
{
    for (int i = 0; i < count && self->rock_count < MAX_ROCKS; i++) {
        UH_ZONE("spawn rock");
        rock *spawned = &self->rocks[self->rock_count++];
        spawned->shape = add_body(self, kind, find_room(self, kind));
        spawned->expiry = self->time + kind->lifetime * random_between(self, 0.25, 1);
    }
}

static void remove_rock(world *self, int index)
{
    UH_ZONE("remove rock");
    cpShape *shape = self->rocks[index].shape;
    cpBody *body = cpShapeGetBody(shape);
    cpSpaceRemoveShape(self->space, shape);
    cpSpaceRemoveBody(self->space, body);
    UH_FREE("physics", shape);
    cpShapeFree(shape);
    UH_FREE("physics", body);
    cpBodyFree(body);
    self->rocks[index] = self->rocks[--self->rock_count];
}

world *world_new(void)
{
    world *self = calloc(1, sizeof *self);
    if (!self)
        return nullptr;
    self->space = cpSpaceNew();
    cpSpaceSetGravity(self->space, cpv(0, -400));
    return self;
}

void world_free(world *self)
{
    if (!self)
        return;
    while (self->rock_count > 0)
        remove_rock(self, 0);
    level_unload(self->space);
    cpSpaceFree(self->space);
    free(self);
}

cpSpace *world_space(const world *self)
{
    return self->space;
}

void world_rain(world *self)
{
    UH_META_INT("boulders", RAIN_PER_FRAME);
    spawn(self, &boulder, RAIN_PER_FRAME);
}

void world_blast(world *self)
{
    uh_messagef("blast at %.1f s, among %d rocks", self->time, self->rock_count);
    UH_META_INT("debris", BLAST_DEBRIS);
    spawn(self, &debris, BLAST_DEBRIS);
}

void world_clear_away(world *self)
{
    UH_ZONE("clear away");
    for (int i = self->rock_count - 1; i >= 0; i--) {
        if (self->rocks[i].expiry <= self->time)
            remove_rock(self, i);
    }
}

void world_step(world *self, double seconds)
{
    UH_ZONE("physics");
    UH_META_FLOAT("seconds", seconds);
    for (int i = 0; i < SUBSTEPS; i++) {
        UH_ZONE("substep");
        cpSpaceStep(self->space, seconds / SUBSTEPS);
    }
    self->time += seconds;
    UH_COUNTER("rocks", self->rock_count);
}
