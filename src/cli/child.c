#include "cli/child.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct herald {
    const char *first_line;
    int fd;
} herald;

static void on_starting(void *context)
{
    const herald *h = context;
    puts(h->first_line);
    fflush(stdout);
}

static void on_published(void *context, const char *path)
{
    const herald *h = context;
    send(h->fd, path, strlen(path), MSG_NOSIGNAL);
}

static bool make_line(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
}

bool uh_child_start(uh_child *child, const uh_recording *recording, char **program,
                    const char *first_line, const sigset_t *mask, int unwanted_fd, GError **error)
{
    int ends[2];
    int intercom[2];
    signal(SIGCHLD, SIG_DFL); /* or its status may be thrown away */
    pid_t pid = make_line(ends) && make_line(intercom) ? fork() : -1;
    if (pid < 0) {
        g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(errno),
                    "cannot start the recording: %s", g_strerror(errno));
        return false;
    }
    if (pid == 0) {
        close(ends[0]);
        close(intercom[0]);
        close(unwanted_fd);
        sigprocmask(SIG_SETMASK, mask, nullptr);
        herald h = {first_line, ends[1]};
        uh_onlooker onlooker = {on_starting, on_published, &h, intercom[1]};
        _exit(uh_record_program(recording, program, &onlooker));
    }
    close(ends[1]);
    close(intercom[1]);
    *child = (uh_child){pid, 0, ends[0], {intercom[0], PTHREAD_MUTEX_INITIALIZER, 0}};
    return true;
}

static bool exchange(void *intercom, uh_span changes, uh_settings *settings, GError **error)
{
    return uh_intercom_exchange(intercom, changes, settings, error);
}

uh_tuner uh_child_tuner(uh_child *child)
{
    return (uh_tuner){exchange, &child->intercom};
}

char *uh_child_update(uh_child *child)
{
    char path[PATH_MAX];
    ssize_t size = recv(child->fd, path, sizeof path, 0);
    if (size > 0)
        return g_strndup(path, (gsize)size);
    waitpid(child->pid, &child->status, 0);
    close(child->fd);
    child->pid = 0;
    child->fd = -1;
    return nullptr;
}
