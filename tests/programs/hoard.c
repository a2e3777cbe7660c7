/* Runs as many frames as it is told. Each leaks a little, and one has a burst that is the peak. */
#include <stdlib.h>
#include <time.h>
#include <unhitch.h>

enum {
    LEAKED = 1000,
    SCRATCH = 5000,
    BURST = 1 << 20,
    BURST_FRAME = 20
};

int main(int, char **argv)
{
    for (long frame = 1, frames = strtol(argv[1], nullptr, 10); frame <= frames; frame++) {
        UH_FRAME("frame", 0);
        UH_BEGIN("<b>remember</b>");
        UH_ALLOCATE("pool", frame, LEAKED);
        UH_NEXT("draw");
        UH_ALLOCATE("scratch", frame, SCRATCH);
        if (frame == BURST_FRAME) {
            UH_ZONE("load");
            UH_ALLOCATE("scratch", frame + 1, BURST);
            UH_FREE("scratch", frame + 1);
        }
        UH_FREE("scratch", frame);
        UH_END();
        nanosleep(&(struct timespec){.tv_nsec = 5'000'000}, nullptr);
    }
    return 0;
}
