#include "scheduler.h"

#include <unhitch.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

constexpr int most_threads = 16;

struct job {
    const char *name;
    void (*work)(void *argument);
    void *argument;
    group *member_of;
    group *awaited;     /* why it has given up its thread; null if it has finished */
    ucontext_t *thread; /* to give that back to */
    ucontext_t context;
    job *next;
    char stack[64 << 10];
};

static struct {
    pthread_mutex_t lock; /* also for all groups */
    pthread_cond_t has_work;
    pthread_cond_t has_finished;
    job *ready;
    bool stopping;
    pthread_t threads[most_threads];
    int thread_count;
} scheduler = {.lock = PTHREAD_MUTEX_INITIALIZER,
               .has_work = PTHREAD_COND_INITIALIZER,
               .has_finished = PTHREAD_COND_INITIALIZER};

static thread_local job *current;

/* Under the lock. */
static void make_ready(job *j)
{
    j->next = scheduler.ready;
    scheduler.ready = j;
    pthread_cond_signal(&scheduler.has_work);
}

static void job_main(void)
{
    job *j = current;
    {
        UH_ZONE_NAMED(j->name);
        UH_FLOW_END("spawn", (uintptr_t)j);
        j->work(j->argument);
    }
    j->awaited = nullptr;
    setcontext(j->thread);
}

static void run(job *j)
{
    ucontext_t here;
    j->thread = &here;
    current = j;
    uh_fiber_enter(j, j->name);
    swapcontext(&here, &j->context);
    uh_fiber_leave();
    current = nullptr;
}

/* Under the lock, once the job has given up its thread. */
static void put_away(job *j)
{
    group *g = j->awaited;
    if (g && g->unfinished > 0) {
        g->waiter = j;
    } else if (g) {
        make_ready(j);
    } else {
        g = j->member_of;
        free(j);
        if (--g->unfinished > 0)
            return;
        if (g->waiter)
            make_ready(g->waiter);
        g->waiter = nullptr;
        pthread_cond_broadcast(&scheduler.has_finished);
    }
}

static void *serve(void *number)
{
    char name[32];
    snprintf(name, sizeof name, "worker %d", (int)(intptr_t)number);
    uh_thread_name(name);
    pthread_mutex_lock(&scheduler.lock);
    while (!scheduler.stopping) {
        job *j = scheduler.ready;
        if (!j) {
            pthread_cond_wait(&scheduler.has_work, &scheduler.lock);
            continue;
        }
        scheduler.ready = j->next;
        pthread_mutex_unlock(&scheduler.lock);
        run(j);
        pthread_mutex_lock(&scheduler.lock);
        put_away(j);
    }
    pthread_mutex_unlock(&scheduler.lock);
    return nullptr;
}

void scheduler_start(int threads)
{
    scheduler.thread_count = threads < most_threads ? threads : most_threads;
    for (intptr_t i = 0; i < scheduler.thread_count; i++) {
        if (pthread_create(&scheduler.threads[i], nullptr, serve, (void *)(i + 1)) != 0)
            abort();
    }
}

void scheduler_stop(void)
{
    pthread_mutex_lock(&scheduler.lock);
    scheduler.stopping = true;
    pthread_cond_broadcast(&scheduler.has_work);
    pthread_mutex_unlock(&scheduler.lock);
    for (int i = 0; i < scheduler.thread_count; i++)
        pthread_join(scheduler.threads[i], nullptr);
}

void job_spawn(group *into, const char *name, void (*work)(void *argument), void *argument)
{
    job *j = malloc(sizeof *j);
    if (!j || getcontext(&j->context) != 0)
        abort();
    j->name = name;
    j->work = work;
    j->argument = argument;
    j->member_of = into;
    j->context.uc_stack = (stack_t){.ss_sp = j->stack, .ss_size = sizeof j->stack};
    makecontext(&j->context, job_main, 0);
    UH_FLOW_BEGIN("spawn", (uintptr_t)j);

    pthread_mutex_lock(&scheduler.lock);
    into->unfinished++;
    make_ready(j);
    pthread_mutex_unlock(&scheduler.lock);
}

void job_wait(group *awaited)
{
    UH_ZONE("wait for jobs");
    job *j = current;
    if (j) {
        j->awaited = awaited;
        swapcontext(&j->context, j->thread);
        return;
    }
    pthread_mutex_lock(&scheduler.lock);
    while (awaited->unfinished > 0)
        pthread_cond_wait(&scheduler.has_finished, &scheduler.lock);
    pthread_mutex_unlock(&scheduler.lock);
}
