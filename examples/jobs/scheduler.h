/* A job system in which a job is a fiber, so that it can wait for others without holding up a
 * thread, and go on later on any. All that unhitch needs of it is in `run` in scheduler.c. */
#ifndef SCHEDULER_H
#define SCHEDULER_H

typedef struct job job;

/* Counts jobs that have yet to finish. Zeroed, it is ready. */
typedef struct group {
    int unfinished;
    job *waiter;
} group;

void scheduler_start(int threads);
void scheduler_stop(void);

/* The name must last until the job has finished. */
void job_spawn(group *into, const char *name, void (*work)(void *argument), void *argument);

/* Returns once a group has finished. A job is suspended meanwhile, and the main thread blocks. */
void job_wait(group *awaited);

#endif
