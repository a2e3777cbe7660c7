#include "collect/family.h"

#include "drain/host.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* One Ctrl-C may come twice, as when `timeout` sends it both to us and to our group. */
constexpr int64_t ECHO_NS = 100'000'000;

static int spawn(pid_t *pid, char **arguments, char **environment, const sigset_t *mask)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(pid, arguments[0], nullptr, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* As a shell would, takes a file that the kernel cannot run for a script, unless it is a binary. */
static int spawn_script(pid_t *pid, char **arguments, char **environment, const sigset_t *mask)
{
    g_autofree char *path = g_find_program_in_path(arguments[0]);
    char start[SELFMAG + 1];
    uh_read_text(path ? path : "", start, sizeof start);
    if (!path || strcmp(start, ELFMAG) == 0)
        return ENOEXEC;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/sh", path, nullptr);
    g_strv_builder_addv(builder, (const char **)arguments + 1);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return spawn(pid, command, environment, mask);
}

void uh_stop_signals(sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGQUIT);
    sigaddset(signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, nullptr, &hangup) == 0 &&
        hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(signals, SIGHUP);
}

int uh_watch_stop_signals(sigset_t *before)
{
    sigset_t stops;
    uh_stop_signals(&stops);
    sigprocmask(SIG_BLOCK, &stops, before);
    return signalfd(-1, &stops, SFD_CLOEXEC);
}

bool uh_family_launch(uh_family *family, char **arguments, const char *variable, const char *value,
                      GError **error)
{
    sigset_t watched;
    uh_stop_signals(&watched);
    sigaddset(&watched, SIGCHLD);

    /* A closed pipe on the terminal's or the trace's side is an error to report, not a death. */
    sigset_t blocked = watched;
    sigset_t original;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &original);
    signal(SIGCHLD, SIG_DFL);

    /* Orphans become our children, so that we know when the last descendant is gone. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *family = (uh_family){signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), .anyone_left = true};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), variable, value, TRUE);
    int number =
        family->signal_fd < 0 ? errno : spawn(&family->program, arguments, environment, &original);
    if (number == ENOEXEC)
        number = spawn_script(&family->program, arguments, environment, &original);
    if (number)
        g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(number), "cannot run %s: %s",
                    arguments[0], g_strerror(number));
    return number == 0;
}

bool uh_family_hears(pid_t pid)
{
    return getpgid(pid) == getpgrp();
}

/* Passes a signal to our children: the program, and the orphans that it has left. */
static void pass_on(const uh_family *family, int number)
{
    if (family->program)
        kill(family->program, number);
    g_autofree char *list = nullptr;
    if (!g_file_get_contents("/proc/thread-self/children", &list, nullptr, nullptr))
        return;
    g_auto(GStrv) children = g_strsplit(g_strchomp(list), " ", -1);
    for (char **child = children; *child; child++) {
        pid_t pid = (pid_t)g_ascii_strtoll(*child, nullptr, 10);
        /* One that has left our process group would not have had it from the terminal either. */
        if (pid > 0 && pid != family->program && uh_family_hears(pid))
            kill(pid, number);
    }
}

static void take_signal(uh_family *family, const struct signalfd_siginfo *info, int64_t now_ns)
{
    /* It came at some time since the last update, however long ago that was. */
    bool echo = family->stop_requests > 0 && family->updated_ns - family->requested_ns < ECHO_NS;
    int number = (int)info->ssi_signo;
    /* What the terminal sends, it sends to the program too. */
    if (info->ssi_code != SI_KERNEL && !(echo && number == family->stop_signal))
        pass_on(family, number);
    family->stop_signal = number;
    if (!echo) {
        family->stop_requests++;
        family->requested_ns = now_ns;
    }
}

void uh_family_update(uh_family *family)
{
    int64_t now_ns = uh_monotonic_ns();
    struct signalfd_siginfo info;
    while (read(family->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo != SIGCHLD)
            take_signal(family, &info, now_ns);
    }
    family->updated_ns = now_ns;

    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == family->program) {
            family->program = 0;
            family->status = status;
        }
    }
    family->anyone_left = pid == 0;
}
