/* Programs of very many threads or processes. */
#include "scenario.h"

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>

static pthread_barrier_t together;

static void start_threads(long count, void *(*function)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_barrier_init(&together, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, function, NULL) != 0)
            exit(77);
    }
}

static void *work_together(void *unused)
{
    pthread_barrier_wait(&together);
    work(10000);
    pthread_barrier_wait(&together);
    pause();
    return unused;
}

static long sleeps_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void busy_threads(long count)
{
    start_threads(count, work_together);
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together);
}

static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static long naps;

static void *work_once(void *unused)
{
    pthread_mutex_lock(&tally_lock);
    int64_t lost = uh_get_status().lost_events;
    long before = sleeps_so_far();
    UH_COUNTER("once", 1);
    bool slept = sleeps_so_far() > before;
    naps += slept && uh_get_status().lost_events > lost;
    pthread_mutex_unlock(&tally_lock);
    pthread_barrier_wait(&together);
    pause();
    return unused;
}

/* Prints how many of the threads that found no block slept in their one event. The others may sleep
 * on a page fault. */
static void idle_threads(long count)
{
    work(1000);
    start_threads(count, work_once);
    pthread_barrier_wait(&together);
    work(999000);
    printf("%ld\n", naps);
}

/* They all connect before any gets busy. */
static void busy_processes(long count)
{
    int gate[2];
    if (pipe(gate) != 0)
        exit(77);
    for (long i = 0; i < count; i++) {
        if (fork() == 0) {
            work(1);
            close(gate[1]);
            if (read(gate[0], gate, 1) == 0)
                work(999999);
            _exit(0);
        }
    }
    meet("forked");
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
    meet("ended");
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(busy_threads), SCENARIO(idle_threads), SCENARIO(busy_processes), {0}};
    return play(scenarios, argc, argv);
}
