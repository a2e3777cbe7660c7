/* Levels: maps of the ground's density, kept as plain-text PGM images and traced into walls. */
#ifndef DEMO_LEVEL_H
#define DEMO_LEVEL_H

#include <chipmunk/chipmunk.h>

#include <stdio.h>

enum {
    LEVEL_WIDTH = 1600,
    LEVEL_HEIGHT = 1000,
};

/* Writes the level of that number to a temporary file, which vanishes when the caller closes it.
 * Returns NULL and sets errno on failure. */
FILE *level_generate(int number);

/* Replaces the space's walls with those of the level, or returns false and sets errno. No other
 * thread may be using the space. The name is for the trace. */
bool level_load(const char *name, FILE *file, cpSpace *space);

/* Removes and frees the space's walls. */
void level_unload(cpSpace *space);

#endif
