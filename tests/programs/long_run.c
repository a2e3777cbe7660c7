/* Enough frames and zones for two levels of sketches, with one dive below their rows. */
#include <unhitch.h>

static void dive(int depth)
{
    UH_ZONE("dive");
    if (depth > 1)
        dive(depth - 1);
}

int main(void)
{
    UH_ZONE("run");
    for (int frame = 0; frame < 480; frame++) {
        UH_FRAME("main", 1 + frame % 2);
        for (int i = 0; i < 600; i++) {
            UH_ZONE("outer");
            {
                UH_ZONE("inner");
            }
        }
        if (frame == 100)
            dive(80);
    }
    return 0;
}
