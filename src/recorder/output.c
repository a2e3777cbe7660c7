#include "recorder/output.h"

#include "drain/drain.h"
#include "recorder/os.h"
#include "recorder/thread.h"
#include "writer/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Short, as the program's death is the drain's too; uncompressed, size gains blocks little. */
    FLUSH_NS = 50000000,

    HIGH_DESCRIPTOR = 500, /* out of the way of those that a program closes and expects back */
    POLLS_PER_HEAD_COUNT = 32,
    OWN_THREADS = 2,
};

static struct {
    char folder[PATH_MAX]; /* where the program started, so that children write beside it */
    char path[PATH_MAX];
    uh_file_sink file;
    uh_writer *writer;
    uh_drain *drain;
    uh_ring *ring;
    pthread_t drainer;
    pthread_t watcher;
    sem_t begun;          /* the file has its header */
    int error;            /* that the drainer ended with */
    atomic_bool stopping; /* relaxed: joining the thread orders all else */
} output;

/* Whoever set the variable has asked to hear why the trace is not there. */
static void complain(const char *what, int error)
{
    dprintf(STDERR_FILENO, "unhitch: %s %s: %s\n", what, output.path, strerror(error));
}

static int create_file(const char *path)
{
    if (!*output.folder && !getcwd(output.folder, sizeof output.folder))
        strcpy(output.folder, ".");
    char absolute[2 * PATH_MAX];
    snprintf(absolute, sizeof absolute, "%s/%s", output.folder, path);
    for (unsigned number = 1;; number++) {
        if (!uh_numbered_path(output.path, sizeof output.path, *path == '/' ? path : absolute,
                              number)) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int fd = open(output.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        struct stat status;
        if (fd >= 0 || errno != EEXIST)
            return fd;
        /* A device or a pipe is there to be written to, and a folder is a mistake. */
        if (number == 1 && stat(output.path, &status) == 0 && !S_ISREG(status.st_mode))
            return open(output.path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    }
}

static int moved_high(int fd)
{
    int high = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high < 0)
        return fd;
    close(fd);
    return high;
}

static void close_file(void)
{
    if (uh_file_sink_is_intact(&output.file))
        close(output.file.fd);
    output.file.fd = -1;
}

/* The program's allocator may have zones, which must not wait for these very threads. */
static void stand_aside(void)
{
    uh_thread_mute();
    pthread_setname_np(pthread_self(), "unhitch");
}

/* With descriptors of its own, it keeps its file when the program closes all, and what it opens
 * never takes a number that the program has just closed and expects back. */
static void *drain_until_stopped(void *origin)
{
    stand_aside();
    uh_os_isolate_descriptors(output.file.fd);
    uh_drain_add(output.drain, output.ring, origin);
    sem_post(&output.begun);
    for (unsigned polls = 1; !uh_writer_error(output.writer); polls++) {
        /* A process ends with its last thread, which ours must not prevent. */
        if (atomic_load_explicit(&output.stopping, memory_order_relaxed) ||
            (polls % POLLS_PER_HEAD_COUNT == 0 && uh_os_only_threads_left(OWN_THREADS)))
            break;
        uh_os_sleep(uh_drain_poll(output.drain));
    }

    output.error = uh_drain_finish(output.drain, 0, NULL);
    uh_ring_close(output.ring);
    uh_writer_free(output.writer);
    return NULL;
}

/* Stays with the program's descriptors, for what the drainer cannot do without them: to complain,
 * and to be the last thread, which runs the program's exit handlers and flushes its streams. */
static void *watch_drainer(void *unused)
{
    stand_aside();
    pthread_join(output.drainer, NULL);
    if (output.error)
        complain("the recording has ended early, as it cannot write", output.error);
    return unused;
}

/* The thread takes none of the program's signals, nor those that a failed write raises. */
static int start_thread(pthread_t *thread, void *(*function)(void *), const void *argument)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(thread, NULL, function, (void *)argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

static void stop(pthread_t thread)
{
    atomic_store_explicit(&output.stopping, true, memory_order_relaxed);
    pthread_join(thread, NULL);
}

/* Returns an errno value, with the drain and the writer freed, or 0 once the file would open. */
static int start_threads(const uh_ring_origin *origin)
{
    sem_init(&output.begun, 0, 0);
    int error = output.drain ? start_thread(&output.drainer, drain_until_stopped, origin) : ENOMEM;
    if (error) {
        if (output.drain)
            uh_drain_finish(output.drain, 0, NULL);
        uh_writer_free(output.writer);
        return error;
    }
    while (sem_wait(&output.begun) != 0)
        continue;
    error = start_thread(&output.watcher, watch_drainer, NULL);
    if (error)
        stop(output.drainer);
    return error;
}

uh_ring *uh_output_start(const char *path, const uh_ring_origin *origin)
{
    int fd = create_file(path);
    if (fd < 0) {
        complain("cannot create", errno);
        return NULL;
    }
    output.writer =
        uh_writer_new(uh_file_sink_over(&output.file, moved_high(fd)), (uh_compressor){0});
    output.ring = output.writer ? uh_os_map(sizeof *output.ring) : NULL;
    output.drain =
        output.ring ? uh_drain_new(output.writer, (uh_drain_options){"program", FLUSH_NS}) : NULL;
    int error = start_threads(origin);
    if (!error)
        return output.ring;

    complain("cannot start recording to", error);
    uh_output_disown();
    return NULL;
}

void uh_output_finish(void)
{
    stop(output.watcher);
    close_file();
}

/* The drain's memory stays: its thread may have been in the middle of changing it. */
void uh_output_disown(void)
{
    close_file();
    if (output.ring)
        uh_os_unmap(output.ring, sizeof *output.ring);
}
