/* Uses the malloc family in known ways, and knows nothing of unhitch. The first argument names the
 * scenario. A status other than 0 means that the allocator did not behave as it does alone. */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART [[gnu::noinline]] static
#define CHECK(condition) ((condition) ? (void)0 : (puts(#condition), exit(1)))

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;
static volatile size_t nothing;
static char **operands;

static void *keep(void *block)
{
    return kept = block;
}

/* ---- Every function, and its corners ---- */

APART void family(void)
{
    void *aligned;
    errno = EDOM;
    free(keep(malloc(1)));
    free(keep(malloc(nothing)));
    free(keep(nullptr));
    free(keep(calloc(3, 5)));
    free(keep(aligned_alloc(64, 128)));
    free(keep(memalign(256, 7)));
    free(keep(valloc(8)));
    CHECK(posix_memalign(&aligned, 512, 9) == 0 && (uintptr_t)aligned % 512 == 0);
    void (*free_sized_)(void *, size_t) =
        (void (*)(void *, size_t))dlsym(RTLD_DEFAULT, "free_sized");
    free_sized_(aligned, 9);

    keep(realloc(keep(nullptr), 100));
    keep(realloc(kept, 50));
    keep(reallocarray(kept, 1000, 1000));
    CHECK(errno == EDOM);
    CHECK(!realloc(kept, too_much));
    CHECK(!reallocarray(kept, too_much, 4) && errno == ENOMEM);
    keep(realloc(kept, nothing));

    CHECK(!keep(malloc(too_much)) && !keep(calloc(too_much, 4)) && errno == ENOMEM);
    CHECK(posix_memalign(&aligned, 3, 10) == EINVAL);
    keep(malloc(11));
}

APART void stray(void)
{
    void *(*unseen)(size_t) = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "__libc_malloc");
    free(keep(unseen(10)));
    keep(malloc(20));
}

/* ---- Threads ---- */

static _Atomic(void *) shelf[64];
static long totals[4][2];

/* Each block is left for any thread to resize or free. */
static void *trade(void *total)
{
    unsigned seed = (unsigned)(((long *)total - totals[0]) + 1);
    for (int i = 0; i < 5000; i++) {
        size_t size = 1 + (size_t)rand_r(&seed) % 2000;
        _Atomic(void *) *place = &shelf[rand_r(&seed) % 64];
        void *old = atomic_exchange(place, nullptr);
        free(atomic_exchange(place, realloc(old, size)));
        ((long *)total)[0]++;
        ((long *)total)[1] += (long)size;
    }
    return nullptr;
}

/* Prints the count and bytes. */
APART void trading(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], nullptr, trade, totals[i]);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], nullptr);
        printf("%ld %ld\n", totals[i][0], totals[i][1]);
    }
    for (int i = 0; i < 64; i++)
        free(shelf[i]);
}

static pthread_key_t key;

/* It goes round as often as libc allows, so past the recorder's own. */
static void linger(void *value)
{
    free(keep(malloc(33)));
    pthread_setspecific(key, value);
}

static void *pass_by(void *)
{
    pthread_setspecific(key, &key);
    return nullptr;
}

/* More threads than the ring has blocks. */
APART void passing(void)
{
    pthread_key_create(&key, linger);
    for (int i = 0; i < 5000; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, pass_by, nullptr);
        pthread_join(thread, nullptr);
    }
}

/* ---- Sampling ---- */

#define SITE(name, size, count, frees)                                                             \
    APART void name(void)                                                                          \
    {                                                                                              \
        for (int i = 0; i < (count); i++) {                                                        \
            keep(malloc(size));                                                                    \
            if (frees)                                                                             \
                free(kept);                                                                        \
        }                                                                                          \
    }
SITE(tiny, 8, 2000, true)
SITE(medium, 1000, 20, true)
SITE(leaky, 100, 100, false)
SITE(large, 4096, 1, true)

APART void growing(void)
{
    keep(nullptr);
    for (size_t size = 100; size <= 2000; size += 100)
        keep(realloc(kept, size));
    CHECK(!realloc(kept, too_much));
    free(kept);
}

APART void mixture(void)
{
    for (int round = 0; round < 500; round++) {
        tiny();
        medium();
        leaky();
        large();
        growing();
    }
}

/* ---- Stacks ---- */

[[gnu::always_inline]] static inline void inlined(size_t size)
{
    keep(malloc(size)); /* in inlined */
}

APART void leaf(size_t size)
{
    inlined(size); /* in leaf */
}

/* The same call has frames of any size. */
APART void roomy(size_t size)
{
    keep(alloca(size * 100));
    leaf(size);
    keep(nullptr);
}

APART void realigned(size_t size)
{
    alignas(128) char room[128];
    keep(room);
    keep(alloca(size));
    roomy(size);
    keep(nullptr);
}

APART void recurse(int depth)
{
    if (depth > 0)
        recurse(depth - 1);
    else
        leaf(5);
    keep(nullptr);
}

static void on_signal(int)
{
    leaf(6);
    keep(nullptr);
}

static void on_fiber(void)
{
    leaf(7);
    keep(nullptr);
}

APART void stacks(void)
{
    leaf(1); /* in stacks */
    roomy(2 + nothing);
    roomy(3 + nothing);
    realigned(4 + nothing);
    recurse(200);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);

    static char room[64 << 10];
    ucontext_t fiber;
    ucontext_t here;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
    fiber.uc_link = &here;
    makecontext(&fiber, on_fiber, 0);
    swapcontext(&here, &fiber);
}

/* ---- Processes and libraries ---- */

APART void forking(void)
{
    leaf(1);
    if (fork() == 0) {
        free(kept);
        leaf(2);
        execl("/proc/self/exe", "again", "crashing", nullptr);
    }
    wait(nullptr);
    leaf(4);
    keep(nullptr);
}

APART void crashing(void)
{
    leaf(3);
    raise(SIGKILL);
}

/* Runs each operand's `enter` from another folder, prints where that was, and unloads it. */
APART void plugins(void)
{
    for (char **path = operands; *path; path++) {
        char *home = getcwd(nullptr, 0);
        void *plugin = dlopen(*path, RTLD_NOW);
        CHECK(home && plugin && chdir("/") == 0);
        void (*enter)(void) = (void (*)(void))dlsym(plugin, "enter");
        enter();
        printf("%p\n", (void *)enter);
        CHECK(dlclose(plugin) == 0 && chdir(home) == 0);
        free(home);
    }
}

/* The same for one plugin, again and again, as a game does that reloads its code. */
APART void reloading(void)
{
    do {
        plugins();
        fflush(stdout);
    } while (getchar() != EOF);
}

int main(int argc, char **argv)
{
#define SCENARIO(name)                                                                             \
    {                                                                                              \
        #name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(family),  SCENARIO(stray),    SCENARIO(trading), SCENARIO(passing),
                     SCENARIO(mixture), SCENARIO(stacks),   SCENARIO(forking), SCENARIO(crashing),
                     SCENARIO(plugins), SCENARIO(reloading)};
    CHECK(argc > 1 && !dlerror());
    operands = argv + 2;
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    }
    return 0;
}
