/* A robot's control loop at 1 kHz, which profiles itself.
 *
 * A thread balances an inverted pendulum, and now and then plans a path inside its tick, as it
 * should not. The slow-tick log names the culprit on the console, and the main thread prints the
 * figures that an overlay would show. Try it with UNHITCH_LISTEN=30056 and `unhitch top`.
 *
 *     unhitch-robot [SECONDS] */
#include <unhitch.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

constexpr long period_ns = 1'000'000;
constexpr double step_s = period_ns / 1e9;
constexpr long ticks_per_plan = 1200;
constexpr int map_side = 64;

typedef struct pendulum {
    double angle;
    double rate;
} pendulum;

/* An average over the noisy readings of one tick. */
static double sense(const pendulum *truth, unsigned *seed)
{
    UH_ZONE("sense");
    constexpr int readings = 2000;
    double sum = 0;
    for (int i = 0; i < readings; i++)
        sum += truth->angle + 0.01 * (rand_r(seed) / (double)RAND_MAX - 0.5);
    return sum / readings;
}

static double steer(pendulum *belief, double reading)
{
    UH_ZONE("steer");
    double surprise = reading - (belief->angle + belief->rate * step_s);
    belief->angle += belief->rate * step_s + 0.5 * surprise;
    belief->rate += 0.1 * surprise / step_s;
    return -60 * belief->angle - 12 * belief->rate;
}

/* Relaxes the cost of reaching each cell of a map until nothing changes, and returns the
 * farthest's. */
static int plan(unsigned *seed)
{
    UH_ZONE_IN("planning", "plan a path");
    static int toll[map_side][map_side];
    static int cost[map_side][map_side];
    for (int cell = 0; cell < map_side * map_side; cell++) {
        toll[cell / map_side][cell % map_side] = 1 + rand_r(seed) % 99;
        cost[cell / map_side][cell % map_side] = cell == map_side * map_side - 1 ? 0 : 1 << 30;
    }
    for (bool changed = true; changed;) {
        UH_ZONE_IN("planning", "relax");
        changed = false;
        for (int cell = 0; cell < map_side * map_side; cell++) {
            int y = cell / map_side;
            int x = cell % map_side;
            int east = x + 1 < map_side ? cost[y][x + 1] : 1 << 30;
            int south = y + 1 < map_side ? cost[y + 1][x] : 1 << 30;
            int best = toll[y][x] + (east < south ? east : south);
            changed |= best < cost[y][x];
            cost[y][x] = best < cost[y][x] ? best : cost[y][x];
        }
    }
    return cost[0][0];
}

static void await_next_period(struct timespec *due)
{
    due->tv_nsec += period_ns;
    due->tv_sec += due->tv_nsec / 1'000'000'000;
    due->tv_nsec %= 1'000'000'000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, nullptr);
}

static void *control(void *tick_count)
{
    /* Without the privilege for this, the loop is only less punctual. */
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 50});
    uh_thread_name("control");
    uh_thread_prepare();
    /* Only now, so that it holds this thread's stack too. It takes a raised `ulimit -l`. */
    mlockall(MCL_CURRENT | MCL_ONFAULT);

    pendulum truth = {.angle = 0.2};
    pendulum belief = {};
    unsigned seed = 1;
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long tick = 1; tick <= *(long *)tick_count; tick++) {
        await_next_period(&due);
        UH_FRAME("tick", 0.25);
        double torque = steer(&belief, sense(&truth, &seed));
        if (tick % ticks_per_plan == 0)
            UH_COUNTER("path cost", plan(&seed));
        truth.rate += (9.81 * sin(truth.angle) + torque) * step_s;
        truth.angle += truth.rate * step_s;
        UH_COUNTER("angle", truth.angle);
    }
    return nullptr;
}

static void print_figures(void)
{
    uh_timer_spread timers[16];
    size_t count = uh_get_timers(timers, sizeof timers / sizeof *timers);
    printf("%-12s %8s %9s %9s %16s\n", "timer", "count", "mean us", "max us", "recent mean us");
    for (size_t i = 0; i < count && i < sizeof timers / sizeof *timers; i++) {
        const uh_timer_spread *t = &timers[i];
        printf("%-12s %8ld %9.2f %9.2f %16.2f\n", t->name, (long)t->run.count,
               (double)t->run.mean_ns / 1e3, (double)t->run.max_ns / 1e3,
               (double)t->recent.mean_ns / 1e3);
    }
}

int main(int argc, char **argv)
{
    long ticks = lround((argc > 1 ? strtod(argv[1], nullptr) : 3) / step_s);
    uh_result result = uh_start(&(uh_options){.figures = true, .log_to_console = true});
    if (result != UH_OK)
        fprintf(stderr, "running without figures: %s\n", uh_result_text(result));

    pthread_t thread;
    if (pthread_create(&thread, nullptr, control, &ticks) != 0)
        return EXIT_FAILURE;
    pthread_join(thread, nullptr);
    uh_flush();
    print_figures();
    return EXIT_SUCCESS;
}
