/* Metadata, messages and bookmarks at their limits. */
#include "scenario.h"

#include <errno.h>
#include <math.h>

static void extremes(long unused)
{
    (void)unused;
    const char *volatile nothing = NULL;
    UH_ZONE("zone");
    UH_META_INT("least", INT64_MIN);
    UH_META_INT("odd", (INT64_C(1) << 53) + 1);
    UH_META_FLOAT("whole", 2);
    UH_META_FLOAT("endless", INFINITY);
    UH_META_TEXT("", "");
    errno = EDOM;
    UH_META_TEXT("nothing", nothing);
    uh_message(nothing);
    void (*unchecked)(const char *, ...) = uh_messagef;
    unchecked(nothing);
    uh_bookmark(nothing);
    uh_messagef("%m");
    if (errno != EDOM)
        exit(1);
}

/* Records each line of the input in all four ways, from a buffer that it then spoils. */
static void echoes(long unused)
{
    (void)unused;
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        line[strlen(line) - 1] = '\0';
        UH_ZONE("line");
        UH_META_TEXT("text", line);
        uh_message(line);
        uh_messagef("%s", line);
        uh_bookmark(line);
        memset(line, '?', strlen(line));
    }
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {SCENARIO(extremes), SCENARIO(echoes), {0}};
    return play(scenarios, argc, argv);
}
