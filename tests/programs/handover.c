/* Jobs that one thread begins on fibers and another finishes, each with an async span and a flow.
 */
#include <pthread.h>
#include <unhitch.h>

enum {
    JOBS = 20
};

/* A job's address stands for its fiber. */
static char jobs[JOBS];

static void *finish_jobs(void *unused)
{
    uh_thread_name("worker");
    for (int i = 0; i < JOBS; i++) {
        UH_ZONE("resume");
        uh_fiber_enter(&jobs[i], "job");
        UH_FLOW_STEP("result", i);
        UH_END();
        uh_fiber_leave();
        UH_FLOW_END("result", i);
        UH_ASYNC_END("request", i);
    }
    return unused;
}

int main(void)
{
    uh_thread_name("main");
    for (int i = 0; i < JOBS; i++) {
        UH_ZONE("submit");
        UH_ASYNC_BEGIN("request", i);
        UH_FLOW_BEGIN("result", i);
        uh_fiber_enter(&jobs[i], "job");
        UH_BEGIN("solve");
        uh_fiber_leave();
    }
    pthread_t worker;
    return pthread_create(&worker, NULL, finish_jobs, NULL) || pthread_join(worker, NULL);
}
