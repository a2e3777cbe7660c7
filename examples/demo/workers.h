/* A pool of named threads that share out the iterations of a loop. One thread owns the pool. */
#ifndef DEMO_WORKERS_H
#define DEMO_WORKERS_H

typedef struct workers workers;
typedef void workers_job(void *context, int index);

/* Returns NULL and sets errno on failure. */
workers *workers_new(int count);

/* Runs the job for each index below `count`, and returns when all are done. */
void workers_run(workers *self, workers_job *job, void *context, int count);

/* Ends the threads and frees the pool, which may be NULL. */
void workers_free(workers *self);

#endif
