/* Threads, fibers and scenarios, for test programs that run on both Linux and Windows. */
#ifndef PORTABLE_H
#define PORTABLE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unhitch.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

#if defined(_WIN32)
#include <windows.h>

typedef HANDLE thread;
typedef void *fiber;

static inline DWORD WINAPI run_thread(void *function)
{
    ((void (*)(void))(uintptr_t)function)();
    return 0;
}

static inline thread spawn(void (*function)(void))
{
    return CreateThread(NULL, 0, run_thread, (void *)(uintptr_t)function, 0, NULL);
}

static inline void join(thread t)
{
    WaitForSingleObject(t, INFINITE);
    CloseHandle(t);
}

static inline void sleep_ms(unsigned ms)
{
    Sleep(ms);
}

static inline void name_for_os(const char *name)
{
    wchar_t wide[64];
    void (*describe)(void) =
        (void (*)(void))GetProcAddress(GetModuleHandleA("kernelbase"), "SetThreadDescription");
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, 64);
    ((HRESULT(WINAPI *)(HANDLE, const wchar_t *))describe)(GetCurrentThread(), wide);
}

static inline void WINAPI run_fiber(void *function)
{
    run_thread(function);
}

static inline void make_fiber(fiber *f, void (*function)(void))
{
    *f = CreateFiber(0, run_fiber, (void *)(uintptr_t)function);
}

static inline void switch_fiber(fiber *from, fiber *to)
{
    if (!IsThreadAFiber())
        *from = ConvertThreadToFiber(NULL);
    SwitchToFiber(*to);
}

#else
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

typedef pthread_t thread;
typedef ucontext_t fiber;

static inline void *run_thread(void *function)
{
    ((void (*)(void))(uintptr_t)function)();
    return NULL;
}

static inline thread spawn(void (*function)(void))
{
    thread t;
    REQUIRE(pthread_create(&t, NULL, run_thread, (void *)(uintptr_t)function) == 0);
    return t;
}

static inline void join(thread t)
{
    pthread_join(t, NULL);
}

static inline void sleep_ms(unsigned ms)
{
    usleep(1000 * ms);
}

static inline void name_for_os(const char *name)
{
    pthread_setname_np(pthread_self(), name);
}

static inline void make_fiber(fiber *f, void (*function)(void))
{
    static char stack[1 << 18];
    getcontext(f);
    f->uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(f, function, 0);
}

static inline void switch_fiber(fiber *from, fiber *to)
{
    swapcontext(from, to);
}

#endif

typedef struct scenario {
    const char *name;
    void (*play)(void);
} scenario;

#define SCENARIO(function) {#function, function}

static inline int play(const scenario *scenarios, int argc, char **argv)
{
    for (const scenario *s = scenarios; s->name && argc > 1; s++) {
        if (strcmp(s->name, argv[1]) == 0) {
            s->play();
            return 0;
        }
    }
    return 99;
}

static inline void work(int zones)
{
    for (int i = 0; i < zones; i++) {
        UH_BEGIN("work");
        UH_END();
    }
}

/* Says its port, and waits for a peer. */
static inline void await_peer(void)
{
    while (!uh_get_status().port)
        sleep_ms(1);
    printf("%d\n", uh_get_status().port);
    fflush(stdout);
    while (uh_get_status().peers == 0)
        sleep_ms(1);
}

#endif
