/* What the recorder must do alike on every platform. */
#include "portable.h"

static void busy_worker(void)
{
    uh_thread_name("busy");
    work(500000);
}

/* Twice what the ring holds. */
static void flood(void)
{
    thread threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = spawn(busy_worker);
    for (int i = 0; i < 4; i++)
        join(threads[i]);
}

static void short_life(void)
{
    work(3);
    name_for_os("löser");
}

static void short_lives(void)
{
    for (int i = 0; i < 50; i++)
        join(spawn(short_life));
}

static fiber job, scheduler;

static void run_job(void)
{
    UH_BEGIN("job");
    work(1);
    switch_fiber(&job, &scheduler);
    work(1);
    UH_END();
    switch_fiber(&job, &scheduler);
}

static void resume_job(void)
{
    uh_fiber_enter(&job, "wanderer");
    switch_fiber(&scheduler, &job);
    uh_fiber_leave();
}

static void fibers(void)
{
    make_fiber(&job, run_job);
    join(spawn(resume_job));
    join(spawn(resume_job));
}

static void at_exit(void)
{
    UH_BEGIN("after main");
    UH_END();
}

static __attribute__((constructor)) void before_main(void)
{
    if (getenv("AROUND_MAIN")) {
        UH_BEGIN("before main");
        UH_END();
        atexit(at_exit);
    }
}

static void little(void)
{
    work(10);
}

static void prepared(void)
{
    uh_thread_prepare();
    work(1000);
}

static void timed(void)
{
    UH_BEGIN("nap");
    sleep_ms(50);
    UH_END();
    UH_COUNTER("huge", 1e308);
    UH_COUNTER("huge", 1e308);
}

static void figures(void)
{
    uh_options options = {.figures = true, .log_to_console = true, .log_file = "log.json"};
    REQUIRE(uh_start(&options) == UH_OK);
    uh_thread_name("loop");
    for (int i = 0; i < 20; i++) {
        UH_FRAME("tick", i == 12 ? 1 : 60000);
        work(5);
        if (i == 12) {
            UH_ZONE("größer");
            sleep_ms(20);
        }
    }
    uh_flush();
    uh_timer_spread timers[8];
    for (size_t i = 0, count = uh_get_timers(timers, 8); i < count; i++)
        printf("%s %s %d\n", timers[i].thread, timers[i].name, (int)timers[i].run.count);
    REQUIRE(uh_get_frames("loop", (uh_past_frame[30]){{0}}, 30) == 20);
    REQUIRE(uh_stop() == UH_OK);
}

static void restarts(void)
{
    for (int i = 1; i <= 3; i++) {
        REQUIRE(uh_start(&(uh_options){.output = "спур.d/läuft"}) == UH_OK);
        work(i);
        REQUIRE(uh_stop() == UH_OK);
    }
}

static void say(void *unused, const char *text)
{
    (void)unused;
    puts(text);
}

static void refusals(void)
{
    REQUIRE(uh_start(&(uh_options){.output = "none/x", .message = say}) == UH_CANNOT_WRITE);
    REQUIRE(uh_start(&(uh_options){.output = "folder", .message = say}) == UH_CANNOT_WRITE);
    REQUIRE(uh_start(&(uh_options){.listen = getenv("TAKEN"), .message = say}) == UH_CANNOT_LISTEN);
    REQUIRE(uh_start(&(uh_options){.listen = "0.0.0.0:0"}) == UH_TOKEN_NEEDED);
    REQUIRE(!uh_get_status().recording);
}

static void served(void)
{
    await_peer();
    work(100000);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {SCENARIO(flood),
                                         SCENARIO(short_lives),
                                         SCENARIO(fibers),
                                         SCENARIO(little),
                                         SCENARIO(prepared),
                                         SCENARIO(timed),
                                         SCENARIO(figures),
                                         SCENARIO(restarts),
                                         SCENARIO(refusals),
                                         SCENARIO(served),
                                         {0}};
    return play(scenarios, argc, argv);
}
