#include "drain/host.h"

#include "writer/system_windows.h"

#include <stdatomic.h>

#define SECOND_NS INT64_C(1000000000)

/* A FILETIME counts hundreds of nanoseconds from 1601. */
#define FILETIME_OF_1970 INT64_C(116444736000000000)

enum {
    USUAL_FREQUENCY = 10000000
};

typedef HRESULT WINAPI get_description(HANDLE thread, wchar_t **description);

/* Relaxed: every thread that finds it out finds the same. */
static int64_t frequency(void)
{
    static _Atomic int64_t known;
    LARGE_INTEGER hertz = {.QuadPart = atomic_load_explicit(&known, memory_order_relaxed)};
    if (!UH_LIKELY(hertz.QuadPart)) {
        QueryPerformanceFrequency(&hertz);
        atomic_store_explicit(&known, hertz.QuadPart, memory_order_relaxed);
    }
    return hertz.QuadPart;
}

int64_t uh_monotonic_ns(void)
{
    LARGE_INTEGER count;
    QueryPerformanceCounter(&count);
    int64_t hertz = frequency();
    if (UH_LIKELY(hertz == USUAL_FREQUENCY))
        return count.QuadPart * (SECOND_NS / USUAL_FREQUENCY);
    return count.QuadPart / hertz * SECOND_NS + count.QuadPart % hertz * SECOND_NS / hertz;
}

int64_t uh_wall_ns(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - FILETIME_OF_1970) * 100;
}

uint64_t uh_ordered_ticks(void)
{
#if defined(UH_HAS_COUNTER)
    _mm_lfence();
    return uh_cycle_counter_();
#else
    return (uint64_t)uh_monotonic_ns();
#endif
}

/* The longer name for DNS might load a library, which a DllMain must not. */
void uh_host_name(char *name, size_t size)
{
    wchar_t wide[MAX_COMPUTERNAME_LENGTH + 1];
    DWORD length = UH_COUNT(wide);
    uh_narrow(GetComputerNameW(wide, &length) ? wide : L"", name, size);
}

void uh_os_thread_name(int64_t pid, uint32_t thread, char *name, size_t size)
{
    get_description *describe = (get_description *)uh_system_function(UH_GET_THREAD_DESCRIPTION);
    HANDLE handle = describe ? OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread) : NULL;
    name[0] = '\0';
    if (!handle)
        return;
    wchar_t *wide;
    /* The id of a thread that has ended may be another process's by now. */
    if (GetProcessIdOfThread(handle) == pid && SUCCEEDED(describe(handle, &wide))) {
        uh_narrow(wide, name, size);
        LocalFree(wide);
    }
    CloseHandle(handle);
}

static SRWLOCK locks[UH_LOCKS]; /* zeroed, they are free */

void uh_lock(uh_lock_id lock)
{
    if (TryAcquireSRWLockExclusive(&locks[lock]))
        return;
    /* Its holder has been killed. */
    if (uh_is_shutting_down())
        InitializeSRWLock(&locks[lock]);
    AcquireSRWLockExclusive(&locks[lock]);
}

void uh_unlock(uh_lock_id lock)
{
    ReleaseSRWLockExclusive(&locks[lock]);
}

void uh_reset_locks(void)
{
    for (int lock = 0; lock < UH_LOCKS; lock++)
        InitializeSRWLock(&locks[lock]);
}
