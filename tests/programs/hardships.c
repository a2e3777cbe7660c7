/* What real programs and machines do to a recorder. Traces go to the working folder. */
#include "scenario.h"

#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    SKIP = 77
};

static atomic_bool done;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static pthread_t spawn(void *(*function)(void *), long argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, function, (void *)argument) == 0);
    return thread;
}

/* ---- All at once ---- */

static void *churn(void *number)
{
    static uh_past_zone zones[4][256];
    uh_site *site = uh_site_new(NULL, "scripts");
    for (long round = 0; !done; round++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", round % 50);
        UH_FRAME("tick", 1e-4);
        UH_ZONE_NAMED(name);
        work(20);
        UH_ASYNC_BEGIN("span", number);
        uh_fiber_enter(&zones[(long)number], name);
        {
            UH_ZONE_AT(site);
            uh_site_rename(site, name, round < 100 ? UH_TO_NUL : 4);
        }
        uh_fiber_leave();
        UH_ASYNC_END("span", number);
        uh_take_zones(NULL, zones[(long)number], 256, NULL);
        uh_get_timers(NULL, 0);
        usleep(100);
    }
    return NULL;
}

static void *meddle(void *unused)
{
    for (int round = 0; !done; round++) {
        uh_set_category("scripts", round % 3);
        uh_label("round", round % 2 ? "odd" : "even");
        uh_pause();
        pthread_join(spawn((void *(*)(void *))(void (*)(void))work, 3), NULL);
        uh_resume();
        uh_flush();
        usleep(1000);
    }
    return unused;
}

static void ignore_entry(void *context, const uh_log_entry *entry)
{
    (void)context;
    require(!*entry->text || strstr(entry->text, "took"));
}

static void restarts(long count)
{
    pthread_t threads[] = {spawn(churn, 0), spawn(churn, 1), spawn(churn, 2), spawn(meddle, 0)};
    for (long i = 0; i < count; i++) {
        require(uh_start(&(uh_options){"run.unhitch", "0", .figures = true, .log = ignore_entry}) ==
                UH_OK);
        usleep(30000);
        require(uh_stop() == UH_OK);
    }
    done = true;
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
}

static void forks_after_start(long unused)
{
    (void)unused;
    uh_set_category("off", false);
    require(uh_start(&(uh_options){"run.unhitch", "0", .figures = true}) == UH_OK);
    work(10);
    pid_t child = fork();
    work(child ? 20 : 5);
    UH_ZONE_IN("off", "hidden");
    if (child)
        waitpid(child, NULL, 0);
    require((uh_get_status().port != 0) == (child != 0));
}

/* ---- Ends that come at a bad time ---- */

static pthread_key_t breath;

static void breathe(void *rounds_left)
{
    if ((long)rounds_left > 1)
        pthread_setspecific(breath, (void *)((long)rounds_left - 1));
    else
        work(1);
}

/* The last round of destructors stands for libc, which calls a program's `free` even later. */
static void *hold_breath(void *zones)
{
    work((long)zones);
    pthread_setspecific(breath, (void *)PTHREAD_DESTRUCTOR_ITERATIONS);
    return NULL;
}

static void records_with_last_breath(long threads)
{
    require(pthread_key_create(&breath, breathe) == 0);
    for (long i = 0; i < threads; i++)
        pthread_join(spawn(hold_breath, i % 2), NULL);
}

static _Thread_local bool asking;

static void *interrupt(void *unused, void *memory, size_t size)
{
    (void)unused;
    if (asking)
        raise(SIGTERM);
    asking = false;
    if (size > 0)
        return realloc(memory, size);
    free(memory);
    return NULL;
}

static void quit(int signal)
{
    (void)signal;
    exit(0);
}

static void exits_while_asking(long unused)
{
    (void)unused;
    signal(SIGTERM, quit);
    require(uh_start(&(uh_options){"run.unhitch", .figures = true, .reallocate = interrupt}) ==
            UH_OK);
    work(3);
    uh_flush();
    asking = true;
    uh_get_timers(NULL, 0);
    abort();
}

/* ---- Hooks ---- */

static atomic_long allocations;
static atomic_long live;

static void *reallocate(void *refuse_from, void *memory, size_t size)
{
    UH_ZONE("allocator");
    if (size > 0 && ++allocations >= (long)refuse_from)
        return NULL;
    live += (size > 0) - (memory != NULL);
    if (size > 0)
        return realloc(memory, size);
    free(memory);
    return NULL;
}

/* Prints how many allocations there were, and what starting and stopping returned. */
static void run_on_own_heap(long refuse_from)
{
    allocations = 0;
    uh_result started =
        uh_start(&(uh_options){"/dev/null", .figures = true, .log = ignore_entry,
                               .reallocate = reallocate, .context = (void *)refuse_from});
    for (int i = 0; i < 3; i++) {
        UH_FRAME("tick", 1e-6);
        UH_META_TEXT("key", "value");
        UH_ASYNC_BEGIN("span", i);
        uh_fiber_enter(&done, "job");
        work(100);
        uh_fiber_leave();
    }
    uh_result stopped = uh_stop();
    require(live == 0);
    printf("%ld %d %d\n", (long)allocations, started, stopped);
}

static void runs_out_of_memory(long stride)
{
    run_on_own_heap(1L << 40);
    for (long refuse_from = 1, all = allocations; refuse_from < all; refuse_from += stride)
        run_on_own_heap(refuse_from);
}

/* One frame of raw blocks, which is valid zstd, would be no smaller. So this one packs only runs.
 */
static size_t compress_runs(void *context, void *out, size_t capacity, const void *in, size_t size)
{
    (void)context;
    const unsigned char *bytes = in;
    if (capacity < 16 || size > 1 << 17 || memcmp(bytes, bytes + 1, size - 1) != 0)
        return SIZE_MAX;
    uint32_t block = (uint32_t)size << 3 | 3;
    unsigned char frame[13] = {0x28, 0xb5, 0x2f, 0xfd, 0xa0};
    memcpy(frame + 5, &(uint32_t){(uint32_t)size}, 4);
    memcpy(frame + 9, &block, 3);
    frame[12] = bytes[0];
    memcpy(out, frame, sizeof frame);
    return sizeof frame;
}

static void compresses(long count)
{
    require(uh_start(&(uh_options){"run.unhitch", .compress = compress_runs}) == UH_OK);
    for (long i = 0; i < count; i++)
        uh_message("again");
}

/* ---- Real time ---- */

static atomic_bool throttled;

static size_t throttle(void *context, void *out, size_t capacity, const void *in, size_t size)
{
    while (throttled)
        usleep(1000);
    return compress_runs(context, out, capacity, in, size);
}

static const uh_options dropping = {"run.unhitch", .drop_when_full = true, .compress = throttle};

static void fill_the_ring(void)
{
    throttled = true;
    while (uh_get_status().lost_events < 1000)
        work(1000);
}

static void restarts_after_a_loss(long unused)
{
    (void)unused;
    require(uh_start(&dropping) == UH_OK);
    fill_the_ring();
    throttled = false;
    require(uh_stop() == UH_OK && uh_start(&dropping) == UH_OK);
    work(5);
    printf("%ld\n", (long)uh_get_status().lost_events);
}

static void ends_a_fiber_unseen(long unused)
{
    (void)unused;
    require(uh_start(&dropping) == UH_OK);
    uh_fiber_enter(&done, "job");
    UH_BEGIN("first");
    uh_fiber_leave();
    fill_the_ring();
    uh_fiber_enter(&done, "job");
    UH_END();
    uh_fiber_leave();
    throttled = false;
    uh_flush();
    uh_fiber_enter(&done, "job");
    UH_ZONE("second");
}

/* Any other system call of this thread kills the process. */
static void allow_only_sleeping(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clock_nanosleep, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getrusage, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_restart_syscall, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        exit(SKIP);
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static __attribute__((noinline)) void touch_stack(void)
{
    volatile char stack[1 << 15];
    for (size_t i = 0; i < sizeof stack; i += 512)
        stack[i] = 0;
}

static atomic_long faults = -1;

static void *control_loop(void *ticks)
{
    touch_stack();
    uh_thread_prepare();
    allow_only_sleeping();
    faults = -1;
    long before = page_faults();
    for (long tick = 0; tick < (long)ticks; tick++) {
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 900000}, NULL);
        UH_FRAME("tick", 1);
        UH_COUNTER("angle", tick);
        work(4000);
    }
    for (faults = page_faults() - before;;)
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){1, 0}, NULL);
    return NULL;
}

static void keeps_time(long locked)
{
    if (locked && mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        exit(SKIP);
    require(uh_start(&(uh_options){"run.unhitch", .compress = throttle}) == UH_OK);
    throttled = true;
    spawn(control_loop, 600);
    while (faults < 0)
        usleep(1000);
    throttled = false;
    printf("%ld %ld\n", (long)faults, (long)uh_get_status().lost_events);
}

static void starts_from_real_time(long unused)
{
    (void)unused;
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) ||
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){10}))
        exit(SKIP);
    require(uh_start(&(uh_options){"run.unhitch", "0", .figures = true}) == UH_OK);
    meet("started");
}

/* ---- The machine ---- */

static void *say_own_id(void *unused)
{
    work(1);
    printf("%ld\n", syscall(SYS_gettid));
    return unused;
}

/* In a namespace of its own for process ids. */
static void reuses_an_id(long unused)
{
    (void)unused;
    for (int i = 0; i < 2; i++) {
        usleep(50000);
        FILE *last = getpid() == 1 ? fopen("/proc/sys/kernel/ns_last_pid", "w") : NULL;
        if (!last || fputs("500", last) < 0 || fclose(last) != 0)
            exit(SKIP);
        pthread_join(spawn(say_own_id, 0), NULL);
    }
}

#if defined(__x86_64__)
static volatile int64_t skew;

/* Does the work of a trapped read of the counter. The kernel's own clock stays right. */
static void emulate_counter(int signal, siginfo_t *info, void *context)
{
    extern const char program_start[] __asm__("__executable_start");
    extern const char etext[];
    (void)signal;
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const char *code = (const char *)registers[REG_RIP];
    prctl(PR_SET_TSC, PR_TSC_ENABLE);
    uint64_t ticks =
        __builtin_ia32_rdtsc() + (code >= program_start && code < etext ? (uint64_t)skew : 0);
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    registers[REG_RAX] = (uint32_t)ticks;
    registers[REG_RDX] = (greg_t)(ticks >> 32);
    registers[REG_RIP] += code[1] == 0x31 ? 2 : 3;
}

/* As if the thread had moved to a core whose counter is off by so much. */
static void counter_jumps(long ticks)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = emulate_counter, .sa_flags = SA_SIGINFO},
              NULL);
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
        exit(SKIP);
    for (int i = 0; i < 40; i++) {
        UH_FRAME("tick", 0);
        skew = i < 5 ? 0 : ticks;
        work(3);
        usleep(1000);
        if (i % 10 == 9)
            uh_flush();
    }
    prctl(PR_SET_TSC, PR_TSC_ENABLE);
}
#else
static void counter_jumps(long ticks)
{
    (void)ticks;
    exit(SKIP);
}
#endif

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {SCENARIO(restarts),
                                         SCENARIO(forks_after_start),
                                         SCENARIO(runs_out_of_memory),
                                         SCENARIO(compresses),
                                         SCENARIO(keeps_time),
                                         SCENARIO(starts_from_real_time),
                                         SCENARIO(reuses_an_id),
                                         SCENARIO(counter_jumps),
                                         SCENARIO(records_with_last_breath),
                                         SCENARIO(exits_while_asking),
                                         SCENARIO(restarts_after_a_loss),
                                         SCENARIO(ends_a_fiber_unseen),
                                         {0}};
    return play(scenarios, argc, argv);
}
