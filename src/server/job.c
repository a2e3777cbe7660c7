#include "server/job.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SLOW_US = 30000,
    LONG_US = 100000,
    LOW_PRIORITY = 10, /* about a tenth of a contested core; the lowest would all but starve */
};

struct uh_job {
    uh_trace *trace;
    uh_inquiry *inquiry;
    int socket;
    gint64 started_us;

    pthread_t thread;
    bool running; /* it has yet to be joined */
    int reading_end;
    int writing_end;
    GError *error;
};

bool uh_job_is_slow(const uh_job *job)
{
    return g_get_monotonic_time() - job->started_us > SLOW_US;
}

/* A long scan gives way to quick queries, to the browser and to the program that is being viewed.
 * On Linux a priority is the calling thread's, and all of a job's threads end with it. */
static void give_way(void *context, double done [[maybe_unused]])
{
    static thread_local bool given;
    const uh_job *job = context;
    if (given || g_get_monotonic_time() - job->started_us < LONG_US)
        return;
    given = true;
    if (getpriority(PRIO_PROCESS, 0) < LOW_PRIORITY)
        setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
}

static int hand_over(void *context, uh_span bytes)
{
    const uh_job *job = context;
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = send(job->writing_end, bytes.data + done, bytes.size - done, MSG_NOSIGNAL);
        if (size < 0 && errno != EINTR)
            return errno;
        done += size > 0 ? (size_t)size : 0;
    }
    return 0;
}

/* That a live trace has no end yet is no news. */
static void drop_warning_of_end(const uh_report *report)
{
    for (guint i = report->warnings->len; i-- > 0;) {
        if (g_str_has_prefix(g_ptr_array_index(report->warnings, i), "the trace is incomplete"))
            g_ptr_array_remove_index(report->warnings, i);
    }
}

static void *work(void *context)
{
    uh_job *job = context;
    const uh_inquiry *inquiry = job->inquiry;
    /* Threads of this class get their share, but do not push the program aside when they wake. */
    if (job->trace->growing)
        pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){});
    g_autoptr(uh_report) report =
        uh_query_run(inquiry->query, job->trace, &inquiry->request, &job->error);
    if (job->trace->growing)
        drop_warning_of_end(report);
    if (!job->error && !uh_trace_cancelled(job->trace)) {
        uh_outlet outlet;
        uh_outlet_init(&outlet, (uh_sink){hand_over, job}, false, false);
        inquiry->writer(inquiry->query, report, inquiry->request.top, &outlet);
        uh_outlet_finish(&outlet);
        uh_outlet_clear(&outlet);
    }
    shutdown(job->writing_end, SHUT_WR);
    return nullptr;
}

uh_job *uh_job_start(uh_trace *trace, uh_inquiry *inquiry, int socket)
{
    int ends[2] = {-1, -1};
    bool paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    g_autoptr(uh_job) job = g_new(uh_job, 1);
    *job = (uh_job){trace,
                    inquiry,
                    socket,
                    g_get_monotonic_time(),
                    .reading_end = ends[0],
                    .writing_end = ends[1]};
    trace->watcher = (uh_watcher){give_way, job};
    job->running = paired && pthread_create(&job->thread, nullptr, work, job) == 0;
    return job->running ? g_steal_pointer(&job) : nullptr;
}

static void join(uh_job *job)
{
    if (job->running)
        pthread_join(job->thread, nullptr);
    job->running = false;
}

ssize_t uh_job_read(uh_job *job, void *out, size_t room)
{
    if (!uh_peer_stays(job->socket, job->reading_end))
        return -1;
    ssize_t size = read(job->reading_end, out, room);
    if (size == 0)
        join(job);
    return size;
}

const char *uh_job_error(const uh_job *job)
{
    return job->error ? job->error->message : nullptr;
}

void uh_job_free(uh_job *job)
{
    uh_trace_cancel(job->trace);
    close(job->reading_end);
    join(job);
    close(job->writing_end);
    g_clear_error(&job->error);
    uh_inquiry_free(job->inquiry);
    uh_trace_close(job->trace);
    g_free(job);
}
