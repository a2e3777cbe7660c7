/* One long zone, which gets metadata all through its life. */
#include <stdlib.h>
#include <unhitch.h>

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    UH_FRAME("long", 5);
    for (long i = 0; i < count; i++) {
        UH_META_INT("step", i);
        UH_ZONE("short");
    }
    return 0;
}
