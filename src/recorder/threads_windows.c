/* The program's threads, and the recorder's own. */
#include "recorder/os_windows.h"

#include "drain/host.h"
#include "format/text.h"
#include "recorder/local.h"

#include <errno.h>
#include <stdlib.h>
#include <tlhelp32.h>

enum {
    HIGH_RESOLUTION_TIMER = 2, /* from a header that older toolchains lack */
    STACK_SIZE = 1 << 20,
};

typedef HRESULT WINAPI set_description(HANDLE thread, const wchar_t *description);

/* ---- The program's ---- */

static _Atomic(uh_any_function) exit_watcher;

uint32_t uh_os_thread_id(void)
{
    return GetCurrentThreadId();
}

bool uh_os_thread_is_gone(uint32_t id)
{
    (void)id;
    return false;
}

void uh_os_own_name(char name[UH_THREAD_NAME_MAX + 1])
{
    DWORD saved_error = GetLastError();
    uh_os_thread_name(uh_os_process_id(), uh_os_thread_id(), name, UH_THREAD_NAME_MAX + 1);
    SetLastError(saved_error);
}

static bool process_is_real_time(void)
{
    return GetPriorityClass(GetCurrentProcess()) == REALTIME_PRIORITY_CLASS;
}

bool uh_os_thread_is_real_time(void)
{
    return process_is_real_time() ||
           GetThreadPriority(GetCurrentThread()) >= THREAD_PRIORITY_TIME_CRITICAL;
}

/* Sleep takes up to 16 ms, in which a busy thread can fill the ring. The cure of timeBeginPeriod
 * would change the program that is measured. */
void uh_os_sleep(int64_t ns)
{
    if (ns <= 0)
        return;
    DWORD saved_error = GetLastError();
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart = -(ns + 99) / 100};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)((ns + 999999) / 1000000));
    if (timer)
        CloseHandle(timer);
    SetLastError(saved_error);
}

/* The loader tells of every thread's end. The destructors of fiber-local storage would not do, as
 * they run when a fiber is deleted, on any thread. */
bool uh_os_watch_exits(void (*on_exit)(void))
{
    exit_watcher = on_exit;
    return true;
}

void uh_os_watch_own_exit(void)
{
}

void uh_os_stop_watching_exits(void)
{
    exit_watcher = NULL;
}

void uh_on_thread_exit(void)
{
    uh_any_function on_exit = exit_watcher;
    if (!on_exit)
        return;
    on_exit();
    /* Modules that are told later may have zones, whose block nobody would ever give back. So they
     * are dropped, and counted. */
    if (uh_own_local()->cursor.state != UH_CURSOR_MUTED)
        uh_own_local()->cursor.state = UH_CURSOR_BUSY;
}

int uh_os_hold_cancellation(void)
{
    return 0;
}

void uh_os_restore_cancellation(int state)
{
    (void)state;
}

/* Handlers run on threads of their own here. */
uint64_t uh_os_hold_signals(void)
{
    return 0;
}

void uh_os_restore_signals(uint64_t held)
{
    (void)held;
}

/* ---- The recorder's own ---- */

/* It outlasts its uh_os_thread, since nobody waits for the thread to end. */
typedef struct runner {
    HANDLE turn; /* a mutex, which tells the next in line if its holder was killed */
    atomic_int users;

    /* Under `turn`. */
    uh_os_thread *thread; /* NULL after the last turn */
    bool cut_short;
} runner;

/* Any thread of the program. While it lives, ours are not the last, which saves going through all
 * threads of the machine. */
static _Atomic DWORD witness;

static void release(runner *r)
{
    if (--r->users > 0)
        return;
    CloseHandle(r->turn);
    free(r);
}

static int64_t take_turn(runner *r)
{
    if (WaitForSingleObject(r->turn, INFINITE) != WAIT_OBJECT_0 && r->thread) {
        r->thread = NULL;
        r->cut_short = true;
    }
    int64_t ns = r->thread ? r->thread->take_turn(r->thread) : UH_NO_MORE_TURNS;
    if (ns == UH_NO_MORE_TURNS)
        r->thread = NULL;
    ReleaseMutex(r->turn);
    return ns;
}

/* A turn mutes the thread that takes it. */
static int64_t stand_in(runner *r)
{
    uint32_t state = uh_own_local()->cursor.state;
    int64_t ns = take_turn(r);
    uh_own_local()->cursor.state = state;
    return ns;
}

static DWORD WINAPI run(void *argument)
{
    for (int64_t ns; (ns = take_turn(argument)) != UH_NO_MORE_TURNS;)
        uh_os_sleep(ns);
    release(argument);
    return 0;
}

/* A thread inherits nothing from its creator, but cannot leave its process's class of priority. */
static void set_up(HANDLE thread)
{
    set_description *describe = (set_description *)uh_system_function(UH_SET_THREAD_DESCRIPTION);
    if (describe)
        describe(thread, L"unhitch");
    if (process_is_real_time())
        SetThreadPriority(thread, THREAD_PRIORITY_IDLE);
}

int uh_os_thread_start(uh_os_thread *thread)
{
    uh_prepare_for_workers();
    witness = GetCurrentThreadId();
    runner *r = calloc(1, sizeof *r);
    if (!r)
        return ENOMEM;
    r->turn = CreateMutexW(NULL, FALSE, NULL);
    r->users = 2;
    r->thread = thread;
    thread->handle = (uintptr_t)r;
    HANDLE handle =
        r->turn ? CreateThread(NULL, STACK_SIZE, run, r, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL)
                : NULL;
    if (handle) {
        set_up(handle);
        CloseHandle(handle);
        return 0;
    }
    int error = uh_last_errno();
    r->users = 1;
    release(r);
    return error;
}

bool uh_os_thread_await(uh_os_thread *thread)
{
    return stand_in((runner *)thread->handle) != UH_NO_MORE_TURNS;
}

bool uh_os_thread_join(uh_os_thread *thread)
{
    runner *r = (runner *)thread->handle;
    while (stand_in(r) != UH_NO_MORE_TURNS)
        continue;
    bool whole = !r->cut_short;
    release(r);
    return whole;
}

static bool is_alive(DWORD thread)
{
    HANDLE handle = OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread);
    if (!handle)
        return false;
    bool alive = GetProcessIdOfThread(handle) == GetCurrentProcessId() &&
                 WaitForSingleObject(handle, 0) == WAIT_TIMEOUT;
    CloseHandle(handle);
    return alive;
}

static bool is_ours(DWORD thread)
{
    char name[sizeof "unhitch" + UH_CHARACTER_MAX];
    uh_os_thread_name(uh_os_process_id(), thread, name, sizeof name);
    return strcmp(name, "unhitch") == 0;
}

/* Ours are told by their name, since one that has been stopped may linger. */
bool uh_os_only_threads_left(unsigned count)
{
    (void)count;
    if (is_alive(witness))
        return false;
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    if (all == INVALID_HANDLE_VALUE)
        return false;
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    BOOL more = Thread32First(all, &entry);
    bool listed = more;
    while (more &&
           (entry.th32OwnerProcessID != GetCurrentProcessId() || is_ours(entry.th32ThreadID)))
        more = Thread32Next(all, &entry);
    CloseHandle(all);
    if (more)
        witness = entry.th32ThreadID;
    return listed && !more;
}
