/* Builds of this with another NAME and ROOM have their calls at the same addresses, in frames of
 * different sizes. */
#include <stdlib.h>

#ifndef NAME
#define NAME first
#define ROOM 200
#endif

static void *volatile kept;

[[gnu::noinline]] static void NAME(void)
{
    char room[ROOM];
    kept = room;
    kept = malloc(ROOM);
}

void enter(void);

void enter(void)
{
    NAME();
    kept = kept;
}

[[gnu::destructor]] static void leave(void)
{
    free(kept);
}
