/* Every macro once, in what is both C99 and C++. */
#include <unhitch.h>

static int step(int number)
{
    UH_ZONE(__func__);
    if (number % 2)
        return number;
    UH_ZONE("even");
    return 0;
}

int main(int argc, char **argv)
{
    const double budget_ms = 16.6 * argc;
    const char *level = argv[0];
    int sum = 0;
    uh_thread_name("main thread");
    uh_label("level", level);
    for (int i = 0; i < 10; i++) {
        UH_FRAME("scoped", budget_ms);
        sum += step(i);
        UH_BEGIN("cull");
        UH_META_INT("visible", i - 5);
        UH_NEXT("draw");
        UH_META_FLOAT("scale", i / 8.0);
        UH_META_TEXT("pass", i % 2 ? "odd" : "shadow");
        UH_END();
        UH_COUNTER("entities", i * 100);
        UH_COUNTER("load", i / 4.0);
    }
    uh_message("plain %d");
    uh_messagef("bare");
    uh_messagef("%s is %d", "sum", sum);
    uh_bookmark("the end");
    for (int i = 0; i < 3; i++)
        UH_FRAME_MARK("marked", 0);
    return sum == 25 ? 0 : 1;
}
