/* Runs a batch of frames for each line of its input. The argument is its exit status. */
#include "scenario.h"

enum {
    BATCH = 50,
    ZONES_PER_FRAME = 400,
};

int main(int argc, char **argv)
{
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        for (int frame = 0; frame < BATCH; frame++) {
            UH_FRAME("main", 0);
            UH_COUNTER("frame", frame);
            work(ZONES_PER_FRAME);
        }
        printf("ran %d\n", (int)getpid());
        fflush(stdout);
    }
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
