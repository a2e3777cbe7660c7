/* Frames marked in awkward places, and zones that are begun and ended wrongly. */
#include "scenario.h"

#include <setjmp.h>

static void mark_at_top(long frames)
{
    UH_ZONE("run");
    for (long i = 0; i < frames; i++) {
        UH_FRAME_MARK("frame", i < 5 ? 100 : 0.001);
        work(2);
        spin_us(20);
    }
}

static void present(void)
{
    UH_ZONE("present");
    UH_FRAME_MARK("frame", 0);
    UH_ZONE("swap");
}

static void mark_in_child(long frames)
{
    for (long i = 0; i < frames; i++) {
        work(2);
        present();
    }
}

static void mark_in_two_places(long frames)
{
    for (long i = 0; i < frames; i++) {
        if (i % 2)
            UH_FRAME_MARK("frame", 0);
        else
            UH_FRAME_MARK("frame", 1);
        work(2);
    }
}

static void next_in_scope(long frames)
{
    for (long i = 0; i < frames; i++) {
        UH_ZONE("first");
        UH_NEXT("second");
    }
}

static void stray_end(long unused)
{
    (void)unused;
    UH_END(); /* the stray one */
    work(1);
}

static jmp_buf landing;

static void jump(void)
{
    UH_ZONE("abandoned");
    longjmp(landing, 1);
}

static void jumps(long unused)
{
    (void)unused;
    {
        UH_ZONE("outer");
        if (!setjmp(landing))
            jump();
    }
    work(1);
}

static void leaks(long zones)
{
    for (long i = 0; i < zones; i++)
        UH_BEGIN("leaked");
    for (long i = 0; i < zones; i++)
        UH_END();
    work(1);
}

static void same_name(long unused)
{
    (void)unused;
    UH_ZONE("twin");
    for (int i = 0; i < 3; i++) {
        UH_ZONE("twin");
    }
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(mark_at_top),   SCENARIO(mark_in_child), SCENARIO(mark_in_two_places),
        SCENARIO(next_in_scope), SCENARIO(stray_end),     SCENARIO(jumps),
        SCENARIO(leaks),         SCENARIO(same_name),     {0},
    };
    return play(scenarios, argc, argv);
}
