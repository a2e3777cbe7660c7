#include "recorder/output.h"

#include "drain/drain.h"
#include "recorder/os.h"
#include "recorder/thread.h"
#include "writer/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Short, since the program's death is the drain's too; uncompressed blocks gain little from size.
 */
enum {
    FLUSH_NS = 50000000
};

enum {
    HIGH_DESCRIPTOR = 500, /* out of the way of those that a program closes and expects back */
    POLLS_PER_ROLL_CALL = 32,
};

static struct {
    char folder[PATH_MAX]; /* where the program started, so that children write beside it */
    char path[PATH_MAX];
    uh_file_sink file;
    uh_sink to_file;
    uh_writer *writer;
    uh_drain *drain;
    uh_ring *ring;
    pthread_t thread;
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

/* If the program has closed all of its descriptors, as daemons do, the file is opened again. */
static int append(void *unused, uh_span bytes)
{
    (void)unused;
    if (!uh_file_sink_is_intact(&output.file))
        output.file.fd = moved_high(open(output.path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
    return output.to_file.write(output.to_file.context, bytes);
}

static void close_file(void)
{
    if (uh_file_sink_is_intact(&output.file))
        close(output.file.fd);
    output.file.fd = -1;
}

static void *drain_until_stopped(void *origin)
{
    /* The program's allocator may have zones, which must not wait for this very thread. */
    uh_thread_mute();
    pthread_setname_np(pthread_self(), "unhitch");
    uh_drain_add(output.drain, output.ring, origin);
    for (unsigned polls = 1; !uh_writer_error(output.writer); polls++) {
        /* A process ends with its last thread, which this one must not prevent. */
        if (atomic_load_explicit(&output.stopping, memory_order_relaxed) ||
            (polls % POLLS_PER_ROLL_CALL == 0 && uh_os_thread_is_last()))
            break;
        uh_os_sleep(uh_drain_poll(output.drain));
    }

    int error = uh_drain_finish(output.drain, 0);
    atomic_store_explicit(&output.ring->closed, UH_RING_CLOSED, memory_order_relaxed);
    if (error)
        complain("the recording has ended early, as it cannot write", error);
    uh_writer_free(output.writer);
    return NULL;
}

/* The thread takes none of the program's signals, nor those that a failed write raises. */
static int start_thread(const uh_ring_origin *origin)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&output.thread, NULL, drain_until_stopped, (void *)origin);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

uh_ring *uh_output_start(const char *path, const uh_ring_origin *origin)
{
    int fd = create_file(path);
    if (fd < 0) {
        complain("cannot create", errno);
        return NULL;
    }
    output.to_file = uh_file_sink_over(&output.file, moved_high(fd));
    output.writer = uh_writer_new((uh_sink){append, NULL}, (uh_compressor){0});
    output.ring = output.writer ? uh_os_map(sizeof *output.ring) : NULL;
    output.drain =
        output.ring ? uh_drain_new(output.writer, (uh_drain_options){"program", FLUSH_NS}) : NULL;
    int error = output.drain ? start_thread(origin) : ENOMEM;
    if (!error)
        return output.ring;

    complain("cannot start recording to", error);
    if (output.drain)
        uh_drain_finish(output.drain, 0);
    uh_writer_free(output.writer);
    uh_output_disown();
    return NULL;
}

void uh_output_finish(void)
{
    atomic_store_explicit(&output.stopping, true, memory_order_relaxed);
    pthread_join(output.thread, NULL);
    close_file();
}

/* The drain's memory stays: its thread may have been in the middle of changing it. */
void uh_output_disown(void)
{
    close_file();
    if (output.ring)
        uh_os_unmap(output.ring, sizeof *output.ring);
}
