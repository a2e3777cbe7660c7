/* A program for peers to join. It says its port, and then obeys lines of "SCENARIO NUMBER". With an
 * argument it listens there by uh_start, with the token that follows. */
#include "scenario.h"

#include <pthread.h>

static void frames(long count)
{
    for (long i = 0; i < count; i++) {
        UH_FRAME("main", 5000);
        work(3);
        UH_ZONE_IN("ai", "think");
    }
}

/* Frames that go on by themselves, so that whoever comes finds some. */
static void *tick(void *unused)
{
    uh_thread_name("loop\x1b[31m");
    for (;;) {
        usleep(2000);
        UH_FRAME("tick", 1000);
        work(2);
        UH_ZONE_IN("ai", "\x1b]0;title\a 日本語の長い名前 that goes on and on");
    }
    return unused;
}

static void loop(long unused)
{
    (void)unused;
    pthread_t thread;
    pthread_create(&thread, NULL, tick, NULL);
    pthread_detach(thread);
}

static void *work_once(void *number)
{
    char name[32];
    snprintf(name, sizeof name, "helper %ld", (long)number);
    uh_thread_name(name);
    work(1);
    UH_ALLOCATE("pool", (long)number + 1, 64);
    return NULL;
}

static void threads(long count)
{
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_once, (void *)i);
        pthread_join(thread, NULL);
    }
}

/* Messages of a kilobyte each, at a pace that the ring can take. */
static void flood(long count)
{
    char text[1001] = "";
    memset(text, 'x', sizeof text - 1);
    for (long i = 1; i <= count; i++) {
        uh_message(text);
        if (i % 1000 == 0) {
            uh_flush();
            usleep(10000);
        }
    }
}

static void peers(long count)
{
    while (uh_get_status().peers != count)
        usleep(1000);
}

/* The child outlives its parent, until the test ends it. */
static void split(long count)
{
    int ready[2];
    char byte = 0;
    if (pipe(ready) != 0)
        exit(98);
    if (fork() != 0) {
        if (read(ready[0], &byte, 1) != 1 || byte != 'y')
            exit(97);
        return;
    }
    frames(count);
    byte = uh_get_status().port == 0 ? 'y' : 'n';
    if (write(ready[1], &byte, 1) == 1)
        pause();
    _exit(0);
}

static void leave(long status)
{
    exit((int)status);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(frames), SCENARIO(loop),  SCENARIO(threads), SCENARIO(flood),
        SCENARIO(peers),  SCENARIO(split), SCENARIO(leave),   {0},
    };
    uh_result result = UH_OK;
    if (argc > 1)
        result = uh_start(&(uh_options){.listen = argv[1], .token = argv[2]});
    uh_label("level", "harbour");
    printf("%d %s\n", uh_get_status().port, uh_result_text(result));
    fflush(stdout);
    for (char name[32], number[32]; scanf("%31s %31s", name, number) == 2;) {
        if (play(scenarios, 3, (char *[]){argv[0], name, number}) != 0)
            return 99;
        uh_flush();
        puts("done");
        fflush(stdout);
    }
    return 0;
}
