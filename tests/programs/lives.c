/* The ways in which threads and processes start, run and end. */
#include "scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

static void die(long how)
{
    UH_FRAME("frame", 0);
    work(100000);
    UH_ZONE("doomed");
    work(7);
    if (how == SIGABRT)
        abort();
    signal(SIGSEGV, SIG_DFL);
    raise((int)how);
}

static void exit_with(long status)
{
    work(1);
    exit((int)status);
}

static void timed(long unused)
{
    (void)unused;
    for (int i = 0; i < 20; i++) {
        int64_t before = clock_ns(CLOCK_MONOTONIC);
        UH_BEGIN("timed");
        int64_t inside = clock_ns(CLOCK_MONOTONIC);
        usleep(i % 4 ? 300 : 40000);
        int64_t still_inside = clock_ns(CLOCK_MONOTONIC);
        UH_END();
        printf("%lld %lld %lld %lld\n", (long long)before, (long long)inside,
               (long long)still_inside, (long long)clock_ns(CLOCK_MONOTONIC));
    }
}

static void *busy_thread(void *zones)
{
    work(*(long *)zones);
    return NULL;
}

static void threads(long zones)
{
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, busy_thread, &zones);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

static void brief_threads(long count)
{
    for (long i = 0, zones = 3; i < count; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, busy_thread, &zones);
        pthread_join(thread, NULL);
    }
}

static void last_words(void *unused)
{
    (void)unused;
    UH_ZONE("destructor");
}

static void *naming_thread(void *name)
{
    pthread_key_t key;
    pthread_key_create(&key, last_words);
    pthread_setspecific(key, name);
    work(1);
    pthread_setname_np(pthread_self(), name);
    if (strcmp(name, "overruled") == 0)
        uh_thread_name("chosen");
    if (strcmp(name, "lingering") == 0)
        pause();
    return NULL;
}

static void names(long unused)
{
    (void)unused;
    pthread_t thread;
    pthread_create(&thread, NULL, naming_thread, "late name");
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, naming_thread, "overruled");
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, naming_thread, "lingering");
    pthread_detach(thread);
    work(1);
    usleep(900000);
}

static void main_thread_exits(long zones)
{
    static long shared_zones;
    shared_zones = zones;
    pthread_t thread;
    pthread_create(&thread, NULL, busy_thread, &shared_zones);
    pthread_detach(thread);
    printf("flushed at exit");
    pthread_exit(NULL);
}

static void forks(long count)
{
    UH_ZONE("parent");
    work(10);
    for (long i = 0; i < count; i++) {
        if (fork() == 0) {
            work(100);
            return;
        }
    }
    while (wait(NULL) > 0)
        continue;
    work(10);
}

static void child_exits_at_once(long unused)
{
    (void)unused;
    if (fork() == 0) {
        work(1);
        _exit(0);
    }
    wait(NULL);
}

static void idle_daemon(long seconds)
{
    if (daemon(1, 0) == 0) {
        sleep((unsigned)seconds);
        work(7);
    }
}

static void in_fork_handler(void)
{
    if (getenv("FORK_HANDLERS")) {
        UH_ZONE("fork handler");
    }
}

/* This runs before all constructors, the recorder's too. */
static void register_fork_handlers(void)
{
    pthread_atfork(in_fork_handler, in_fork_handler, in_fork_handler);
}
__attribute__((section(".preinit_array"),
               used)) static void (*earliest)(void) = register_fork_handlers;

static void execs(long times)
{
    UH_ZONE("image");
    work(5);
    char rest[24];
    snprintf(rest, sizeof rest, "%ld", times - 1);
    if (times > 0)
        execl("/proc/self/exe", "lives", "execs", rest, (char *)NULL);
}

static void closes_descriptors(long zones)
{
    work(zones);
    usleep(20000);
    /* By system call, as ThreadSanitizer does not know that the drain's descriptors are its own. */
    for (int fd = 3; fd < 600; fd++)
        syscall(SYS_close, fd);
    for (int fd = 3; fd < 600; fd++)
        syscall(SYS_openat, AT_FDCWD, "own-file", O_WRONLY | O_CREAT | O_APPEND, 0666);
    work(zones);
}

static void *work_and_stay(void *unused)
{
    work(1);
    pause();
    return unused;
}

/* The recorder looks up the names of new threads meanwhile. */
static void reopens_input(long threads)
{
    close(STDIN_FILENO);
    for (long i = 0; i < threads; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_and_stay, NULL);
        for (int times = 0; times < 2000; times++) {
            if (open("/dev/null", O_RDONLY) != STDIN_FILENO)
                exit(1);
            close(STDIN_FILENO);
        }
    }
}

static void closes_outputs(long unused)
{
    (void)unused;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    getchar();
}

static void *label_once(void *unused)
{
    uh_label("turn", "second thread");
    return unused;
}

static void relabels(long times)
{
    char text[1000];
    for (long i = 1; i <= times; i++) {
        snprintf(text, sizeof text, "%900ld", i);
        uh_label("count", text);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, label_once, NULL);
    pthread_join(thread, NULL);
    uh_label("turn", "first thread");
}

static void pauses(long zones)
{
    UH_ZONE("run");
    work(1000);
    meet("paused");
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    work(zones);
    printf("%lld\n", (long long)(clock_ns(CLOCK_MONOTONIC) - start));
    meet("worked");
    for (int i = 0; i < 10; i++) {
        UH_ZONE("afterward");
    }
}

static void pauses_in_real_time(long zones)
{
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0)
        exit(77);
    pauses(zones);
}

static void forever(long ignored_signal)
{
    signal(SIGINT, ignored_signal ? SIG_IGN : SIG_DFL);
    for (long i = 0; i < 60000; i++) {
        UH_FRAME("frame", 0);
        work(10);
        usleep(1000);
        if (i == 20) {
            printf("running %d\n", (int)getpid());
            fflush(stdout);
        }
    }
}

static void declines_to_stop(long zones)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    meet("running");
    work(zones);
}

static volatile sig_atomic_t interruptions;

static void on_alarm(int number)
{
    (void)number;
    UH_ZONE("handler");
    interruptions++;
}

static void interrupted(long zones)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    work(zones);
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", (int)interruptions);
}

/* The fork's handlers drop their events, well within the run. */
static void drops_midway(long unused)
{
    (void)unused;
    work(1);
    usleep(200000);
    if (fork() == 0)
        _exit(0);
    meet("forked");
    work(1);
}

static void footprint(long unused)
{
    (void)unused;
    work(1000);
    meet("running");
}

__attribute__((constructor)) static void before_main(void)
{
    if (getenv("OUTSIDE_MAIN")) {
        UH_ZONE("constructor");
    }
}

__attribute__((destructor)) static void after_main(void)
{
    if (getenv("OUTSIDE_MAIN")) {
        UH_ZONE("destructor");
    }
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(work),
        SCENARIO(die),
        SCENARIO(exit_with),
        SCENARIO(timed),
        SCENARIO(threads),
        SCENARIO(brief_threads),
        SCENARIO(names),
        SCENARIO(main_thread_exits),
        SCENARIO(forks),
        SCENARIO(execs),
        SCENARIO(closes_descriptors),
        SCENARIO(pauses),
        SCENARIO(pauses_in_real_time),
        SCENARIO(forever),
        SCENARIO(interrupted),
        SCENARIO(footprint),
        SCENARIO(child_exits_at_once),
        SCENARIO(idle_daemon),
        SCENARIO(reopens_input),
        SCENARIO(closes_outputs),
        SCENARIO(relabels),
        SCENARIO(declines_to_stop),
        SCENARIO(drops_midway),
        {0},
    };
    return play(scenarios, argc, argv);
}
