/* Has zones, and allocates in them without saying so. */
#include <stdlib.h>
#include <unhitch.h>

int main(void)
{
    static void *volatile kept;
    for (int frame = 0; frame < 50; frame++) {
        UH_FRAME("frame", 0);
        UH_BEGIN("load");
        kept = malloc(100);
        UH_END();
        free(kept);
        kept = malloc(7);
    }
    return 0;
}
