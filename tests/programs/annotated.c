/* Frames whose zones have metadata, counters and messages far apart, for the tests of searching. */
#include <unhitch.h>

#include <math.h>
#include <pthread.h>
#include <stddef.h>

enum {
    FRAMES = 4,
    STEPS = 20000, /* enough to fill a block */
};

static void take_steps(void)
{
    for (int i = 0; i < STEPS; i++) {
        UH_ZONE("step");
    }
}

static void *work(void *unused)
{
    uh_thread_name("worker");
    UH_ZONE("job");
    uh_message("working");
    return unused;
}

static void load(int frame)
{
    UH_ZONE("load");
    UH_META_INT("level", frame);
    UH_META_TEXT("state", "begun");
    take_steps();
    take_steps();
    UH_META_FLOAT("ratio", frame ? 1.0 / frame : NAN);
    UH_META_TEXT("state", frame % 2 ? "done" : "failed");
    take_steps();
    take_steps();
}

int main(void)
{
    const double readings[FRAMES] = {2.5, NAN, -INFINITY, 4};
    uh_bookmark("started");
    for (int frame = 0; frame < FRAMES; frame++) {
        UH_FRAME("frame", 0);
        UH_COUNTER("reading", readings[frame]);
        load(frame);
        pthread_t worker;
        if (pthread_create(&worker, NULL, work, NULL) != 0)
            return 1;
        pthread_join(worker, NULL);
    }
    return 0;
}
