/* The recorder's own threads. Each does one job, in steps, and is started, flushed and stopped by
 * whoever holds UH_LOCK_CONTROL. */
#ifndef UH_RECORDER_WORKER_H
#define UH_RECORDER_WORKER_H

#include "recorder/os.h"

enum {
    UH_WORKER_IDLE_NS = 20000000
};

/* These run in the worker's turns. */
typedef struct uh_job_steps {
    uh_result (*begin)(void); /* if it fails, it has undone what it did */
    int64_t (*step)(void);    /* returns the nanoseconds until the next is due */
    void (*flush)(void);
    void (*end)(void);
} uh_job_steps;

typedef struct uh_worker {
    uh_os_thread thread;
    uh_job_steps steps;

    /* Any other worker has descriptors of its own. So it keeps its files when the program closes
     * all, and never takes a number that the program has just closed and expects back. */
    bool is_herald;

    bool from_environment; /* so its trouble also goes to standard error */
    atomic_bool running;

    /* The rest is its own. */
    atomic_uint asked; /* for a beginning, and then for each flush */
    atomic_uint answered;
    atomic_bool stopping;
    int64_t check_due_ns;
    _Atomic uh_result result;
    atomic_bool has_news;
    char news[UH_PATH_SIZE + 256];
} uh_worker;

/* The workers, in the order in which they are flushed and stopped, and then NULL. */
extern uh_worker *const uh_workers[];

/* Returns once the worker has begun, or has failed to. */
uh_result uh_worker_start(uh_worker *worker);

/* These do nothing to one that is not running. The second returns what went wrong, if anything. */
void uh_worker_flush(uh_worker *worker);
uh_result uh_worker_stop(uh_worker *worker);

/* On the worker's thread: leaves word for the herald, unless some is waiting. Returns `result`,
 * which becomes the worker's. */
uh_result uh_worker_report(uh_worker *worker, uh_result result, const char *format, ...)
    UH_FORMATS_(3, 4);

/* In a forked child, which has none of them. */
void uh_workers_forked(void);

#endif
