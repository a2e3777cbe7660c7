/* The program's threads, and the recorder's own. */
#include "recorder/os.h"

#include "drain/host.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    TURN_POLL_NS = 100000,
    SCHED_DEADLINE_POLICY = 6, /* from a header that older systems lack */
};

static struct {
    pthread_key_t key;
    void (*on_exit)(void);
    atomic_bool watched; /* release and acquire: it publishes the other two */
} exits;

uint32_t uh_os_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

bool uh_os_thread_is_gone(uint32_t id)
{
    return syscall(SYS_tgkill, getpid(), id, 0) != 0 && errno == ESRCH;
}

void uh_os_own_name(char name[UH_THREAD_NAME_MAX + 1])
{
    if (prctl(PR_GET_NAME, name) != 0)
        name[0] = '\0';
}

bool uh_os_thread_is_real_time(void)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE_POLICY;
}

bool uh_os_only_threads_left(unsigned count)
{
    char status[4096];
    char threads[32];
    uh_read_text("/proc/self/status", status, sizeof status);
    /* The main thread is still counted, as a zombie. */
    snprintf(threads, sizeof threads, "\nThreads:\t%u\n", count + 1);
    return strstr(status, "\nState:\tZ") && strstr(status, threads);
}

/* By system call, as libc's own function would make every zone a point of thread cancellation. */
void uh_os_sleep(int64_t ns)
{
    struct timespec time = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, NULL);
}

/* Other keys' destructors may have zones, so this one goes round again, to come after them. */
static void on_thread_exit(void *value)
{
    if (value == &exits.key)
        pthread_setspecific(exits.key, &exits.on_exit);
    else
        exits.on_exit();
}

bool uh_os_watch_exits(void (*on_exit)(void))
{
    exits.on_exit = on_exit;
    bool watched = pthread_key_create(&exits.key, on_thread_exit) == 0;
    atomic_store_explicit(&exits.watched, watched, memory_order_release);
    return watched;
}

void uh_os_watch_own_exit(void)
{
    if (atomic_load_explicit(&exits.watched, memory_order_acquire))
        pthread_setspecific(exits.key, &exits.key);
}

void uh_os_stop_watching_exits(void)
{
    if (atomic_exchange_explicit(&exits.watched, false, memory_order_acquire))
        pthread_key_delete(exits.key);
}

int uh_os_hold_cancellation(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void uh_os_restore_cancellation(int state)
{
    pthread_setcancelstate(state, NULL);
}

/* By system call, whose set of signals is one word. */
static uint64_t mask_signals(int how, uint64_t signals)
{
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
    return before;
}

uint64_t uh_os_hold_signals(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    uint64_t signals = UINT64_MAX;
    for (size_t i = 0; i < UH_COUNT(faults); i++)
        signals &= ~(UINT64_C(1) << (faults[i] - 1));
    return mask_signals(SIG_BLOCK, signals);
}

void uh_os_restore_signals(uint64_t held)
{
    mask_signals(SIG_SETMASK, held);
}

static void *run(void *argument)
{
    uh_os_thread *thread = argument;
    prctl(PR_SET_NAME, "unhitch");
    for (int64_t ns; (ns = thread->take_turn(thread)) != UH_NO_MORE_TURNS;)
        uh_os_sleep(ns);
    return NULL;
}

/* The cores of the first process are all but those that the system keeps for real-time work. */
static void unpin(pthread_t thread)
{
    cpu_set_t cores;
    if (getpid() == 1 || sched_getaffinity(1, sizeof cores, &cores) != 0 ||
        pthread_setaffinity_np(thread, sizeof cores, &cores) != 0) {
        memset(&cores, 0xff, sizeof cores);
        pthread_setaffinity_np(thread, sizeof cores, &cores);
    }
}

int uh_os_thread_start(uh_os_thread *thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (uh_os_thread_is_real_time()) {
        pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
        pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
        pthread_attr_setschedparam(&attributes, &(struct sched_param){0});
    }
    /* Among the signals are those that a failed write raises. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t handle;
    int error = pthread_create(&handle, &attributes, run, thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (!error) {
        thread->handle = (uintptr_t)handle;
        unpin(handle);
    }
    return error;
}

bool uh_os_thread_await(uh_os_thread *thread)
{
    (void)thread;
    uh_os_sleep(TURN_POLL_NS);
    return true;
}

bool uh_os_thread_join(uh_os_thread *thread)
{
    pthread_join((pthread_t)thread->handle, NULL);
    return true;
}
