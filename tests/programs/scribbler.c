/* A program with a wild pointer, which lands in the recorder's ring. */
#include "scenario.h"

#include "format/ring.h"

static uint64_t state;

static uint64_t random_word(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 29;
}

static uh_ring *find_ring(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    void *ring = NULL;
    for (char line[512]; maps && !ring && fgets(line, sizeof line, maps);) {
        if (strstr(line, "SYSV") && strstr(line, "rw-s") && sscanf(line, "%p", &ring) != 1)
            ring = NULL;
    }
    if (!ring)
        exit(98);
    fclose(maps);
    return ring;
}

/* Writes noise, zeroes or ones. */
static void scribble(void *memory, size_t size, long seed)
{
    uint64_t *words = memory;
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = seed % 3 == 0 ? random_word() : 0 - (uint64_t)(seed % 3 - 1);
}

static void zones_before(void)
{
    for (int i = 0; i < 20000; i++) {
        UH_ZONE("before");
    }
    usleep(300000);
}

static void zones_after(void)
{
    work(5000);
    usleep(400000);
    for (int i = 0; i < 20000; i++) {
        UH_ZONE("after");
    }
}

static void everything(long seed)
{
    state = (uint64_t)seed;
    zones_before();
    work(50000);
    scribble(find_ring(), sizeof(uh_ring), seed);
    zones_after();
}

/* The test has stopped the collector, so the events are surely still there to be spoiled. */
static void one_block(long seed)
{
    state = (uint64_t)seed;
    meet("ready");
    work(50000);
    scribble(&find_ring()->large[5][100], 800, seed);
    meet("scribbled");
}

static void here_and_there(long seed)
{
    state = (uint64_t)seed;
    uh_ring *ring = find_ring();
    zones_before();
    for (int i = 0; i < 300; i++) {
        work(1000);
        scribble(&ring->large[random_word() % 24][random_word() % 4000], 64, seed + i);
        scribble(ring->large[random_word() % 24], 8 + random_word() % 48, seed + i);
        scribble((void *)&ring->owners[UH_SMALL_BLOCKS + random_word() % 24], 8, seed + i);
        scribble(&ring->catalog[random_word() % 64], 16, seed + i);
    }
    zones_after();
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(everything), SCENARIO(one_block), SCENARIO(here_and_there), {0}};
    return play(scenarios, argc, argv);
}
