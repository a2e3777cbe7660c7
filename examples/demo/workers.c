#include "workers.h"

#include <unhitch.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t work_came;
    pthread_cond_t work_done;

    /* Under the lock. */
    workers_job *job;
    void *context;
    int untaken;
    int unfinished;
    int named;
    bool stopping;

    int thread_count;
    pthread_t threads[];
};

static void *work(void *argument)
{
    workers *self = argument;
    pthread_mutex_lock(&self->lock);

    char name[32];
    snprintf(name, sizeof name, "worker %d", ++self->named);
    uh_thread_name(name);

    while (!self->stopping) {
        if (self->untaken == 0) {
            pthread_cond_wait(&self->work_came, &self->lock);
            continue;
        }
        int index = --self->untaken;
        pthread_mutex_unlock(&self->lock);
        /* The job stays as it is until this part of it is finished. */
        self->job(self->context, index);
        pthread_mutex_lock(&self->lock);
        if (--self->unfinished == 0)
            pthread_cond_signal(&self->work_done);
    }
    pthread_mutex_unlock(&self->lock);
    return nullptr;
}

workers *workers_new(int count)
{
    workers *self = calloc(1, sizeof *self + (size_t)count * sizeof *self->threads);
    if (!self)
        return nullptr;
    pthread_mutex_init(&self->lock, nullptr);
    pthread_cond_init(&self->work_came, nullptr);
    pthread_cond_init(&self->work_done, nullptr);

    for (; self->thread_count < count; self->thread_count++) {
        int error = pthread_create(&self->threads[self->thread_count], nullptr, work, self);
        if (error) {
            workers_free(self);
            errno = error;
            return nullptr;
        }
    }
    return self;
}

void workers_run(workers *self, workers_job *job, void *context, int count)
{
    UH_ZONE("wait for workers");
    pthread_mutex_lock(&self->lock);
    self->job = job;
    self->context = context;
    self->untaken = count;
    self->unfinished = count;
    pthread_cond_broadcast(&self->work_came);
    while (self->unfinished > 0)
        pthread_cond_wait(&self->work_done, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

void workers_free(workers *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->work_came);
    pthread_mutex_unlock(&self->lock);

    for (int i = 0; i < self->thread_count; i++)
        pthread_join(self->threads[i], nullptr);
    pthread_cond_destroy(&self->work_done);
    pthread_cond_destroy(&self->work_came);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
