/* Builds of this with another NAME and ROOM have their calls at the same addresses, in frames of
 * different sizes. */
#include <locale.h>
#include <stdlib.h>

#ifndef NAME
#define NAME first
#define ROOM 200
#endif

static void *volatile kept;
static locale_t locale;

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

/* In a program that is linked to this, the first malloc of all comes under a lock of libc's. */
[[gnu::constructor]] static void arrive(void)
{
    locale = newlocale(LC_ALL_MASK, "POSIX", nullptr);
    freelocale(duplocale(locale));
}

[[gnu::destructor]] static void leave(void)
{
    free(kept);
    freelocale(locale);
}
