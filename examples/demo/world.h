/* The rocks, and the Chipmunk2D space that they fall through. One thread owns the world. */
#ifndef DEMO_WORLD_H
#define DEMO_WORLD_H

#include <chipmunk/chipmunk.h>

typedef struct world world;

/* Returns NULL and sets errno on failure. */
world *world_new(void);

/* Frees the world, which may be NULL, with its rocks and walls. */
void world_free(world *self);

/* The space stays the world's. */
cpSpace *world_space(const world *self);

/* Drops a few rocks from the sky. */
void world_rain(world *self);

/* Fills the air with short-lived debris. */
void world_blast(world *self);

/* Removes the rocks whose time is up. */
void world_clear_away(world *self);

void world_step(world *self, double seconds);

#endif
