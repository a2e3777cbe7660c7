/* The process, its memory and its files.
 *
 * What a zone may call, here and in the other files for Windows, keeps the thread's last error. */
#include "recorder/os.h"

#include "format/text.h"
#include "recorder/arena.h"
#include "writer/file.h"
#include "writer/system_windows.h"

#include <errno.h>
#include <wchar.h>

#define DEVICE_PREFIX L"\\\\.\\"

enum {
    PAGE = 4096,
    CONSOLE_PORTION = 1024,

    /* Of the clocks that Windows falls back on: that of power management, and the HPET. */
    ACPI_TIMER_HERTZ = 3579545,
    HPET_HERTZ = 14318180,
};

/* Returns false, with the last error set, if it is not UTF-8 or does not fit. */
static bool widen(const char *text, wchar_t *wide, int capacity)
{
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, capacity) > 0;
}

/* ---- The process ---- */

/* The C library's copy of the environment is in the user's code page, which cannot hold all names.
 * A value that is too long is cut to where it still is, for its user to say so. */
const char *uh_os_setting(const char *name)
{
    wchar_t wide_name[64];
    DWORD units = widen(name, wide_name, UH_COUNT(wide_name))
                      ? GetEnvironmentVariableW(wide_name, NULL, 0)
                      : 0;
    wchar_t *wide = units > 1 ? LocalAlloc(LPTR, units * sizeof *wide) : NULL;
    if (!wide)
        return NULL;
    size_t size = (size_t)uh_min(UH_CHARACTER_MAX * (int64_t)units, 2 * UH_PATH_SIZE);
    char *value = uh_arena_take(size);
    GetEnvironmentVariableW(wide_name, wide, units);
    if (value)
        uh_narrow(wide, value, size);
    LocalFree(wide);
    return value;
}

int64_t uh_os_process_id(void)
{
    return GetCurrentProcessId();
}

/* Windows does not say what it makes of the counter, but its own clock shows when it has given up.
 */
uh_verdict uh_os_counter_verdict(void)
{
    LARGE_INTEGER hertz;
    QueryPerformanceFrequency(&hertz);
    return hertz.QuadPart == ACPI_TIMER_HERTZ || hertz.QuadPart == HPET_HERTZ ? UH_DISTRUSTED
                                                                              : UH_NO_OPINION;
}

bool uh_os_watch_forks(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before;
    (void)in_parent;
    (void)in_child;
    return true;
}

/* A console would read bytes in its own code page. */
void uh_os_write_console(uh_span text)
{
    HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
    if (!GetConsoleMode(stream, &(DWORD){0})) {
        uh_file_write(HandleToLong(stream), text);
        return;
    }
    while (text.size > 0) {
        wchar_t wide[CONSOLE_PORTION];
        size_t size = (size_t)uh_max((int64_t)uh_text_cut(text, CONSOLE_PORTION).size, 1);
        int units = MultiByteToWideChar(CP_UTF8, 0, (const char *)text.data, (int)size, wide,
                                        CONSOLE_PORTION);
        WriteConsoleW(stream, wide, (DWORD)units, &(DWORD){0}, NULL);
        text = (uh_span){text.data + size, text.size - size};
    }
}

/* ---- Memory ---- */

/* All of it counts as committed, but a page takes memory only once it is touched. */
void *uh_os_map(size_t size, bool inherited)
{
    (void)inherited;
    DWORD saved_error = GetLastError();
    void *memory = VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    SetLastError(saved_error);
    return memory;
}

void uh_os_unmap(void *memory, size_t size)
{
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

void uh_os_discard(void *memory, size_t size)
{
    VirtualAlloc(memory, size, MEM_RESET, PAGE_READWRITE);
}

/* An exchange needs a page that it may write to, whatever it finds. Relaxed: it changes nothing. */
void uh_os_prefault(void *memory, size_t size)
{
    uintptr_t end = (uintptr_t)memory + size;
    for (uintptr_t at = (uintptr_t)memory; at < end; at = (at / PAGE + 1) * PAGE)
        atomic_compare_exchange_strong_explicit((volatile atomic_uchar *)at, &(unsigned char){0}, 0,
                                                memory_order_relaxed, memory_order_relaxed);
}

/* ---- Files ---- */

void uh_os_isolate_descriptors(void)
{
}

/* With no fork, a path is used as soon as it is given, so it is seen from where the process is. */
bool uh_os_anchor_path(const char *path, bool inherited, char anchored[UH_PATH_SIZE])
{
    (void)inherited;
    static wchar_t given[UH_PATH_SIZE];
    static wchar_t full[UH_PATH_SIZE];
    DWORD length =
        widen(path, given, UH_PATH_SIZE) ? GetFullPathNameW(given, UH_PATH_SIZE, full, NULL) : 0;
    return length > 0 && length < UH_PATH_SIZE && uh_narrow(full, anchored, UH_PATH_SIZE);
}

/* Without a prefix, an absolute path must be short unless the program's manifest says otherwise.
 * There is room for one before the path. Returns where the whole starts. */
static wchar_t *unlimited(wchar_t *path)
{
    if (wcslen(path) < MAX_PATH)
        return path;
    if (path[1] == L':')
        return wmemcpy(path - 4, L"\\\\?\\", 4);
    bool is_share = path[0] == L'\\' && path[1] == L'\\' && path[2] != L'?' && path[2] != L'.';
    return is_share ? wmemcpy(path - 6, L"\\\\?\\UNC", 7) : path;
}

static HANDLE open_to_write(const wchar_t *path, DWORD disposition)
{
    return CreateFileW(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL, disposition,
                       FILE_ATTRIBUTE_NORMAL, NULL);
}

int uh_os_create_file(const char *path)
{
    enum {
        PREFIX_ROOM = 6
    };
    wchar_t room[PREFIX_ROOM + UH_PATH_SIZE];
    if (!widen(path, room + PREFIX_ROOM, UH_PATH_SIZE)) {
        errno = GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ENAMETOOLONG : EILSEQ;
        return -1;
    }
    const wchar_t *wide = unlimited(room + PREFIX_ROOM);
    /* A device or a pipe is there to be written to, but a file may be spelled like one. */
    bool is_device =
        wcsncmp(wide, DEVICE_PREFIX, wcslen(DEVICE_PREFIX)) == 0 && !wcschr(wide, L':');
    HANDLE file = open_to_write(wide, is_device ? OPEN_EXISTING : CREATE_NEW);
    if (is_device && file != INVALID_HANDLE_VALUE && GetFileType(file) == FILE_TYPE_DISK) {
        CloseHandle(file);
        file = open_to_write(wide, CREATE_NEW);
    }
    if (file != INVALID_HANDLE_VALUE)
        return HandleToLong(file);
    int error = uh_last_errno();
    DWORD attributes = GetFileAttributesW(wide);
    bool is_folder =
        attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
    errno = is_folder ? EISDIR : error;
    return -1;
}

void uh_os_close_file(int fd)
{
    CloseHandle(LongToHandle(fd));
}

/* ---- The collector, of which Windows has none ---- */

uh_ring *uh_os_join_collector(const char *address, const uh_ring_origin *origin, uh_link *link)
{
    (void)address;
    (void)origin;
    (void)link;
    return NULL;
}

bool uh_os_collector_lives(const uh_link *link)
{
    (void)link;
    return false;
}

void uh_os_leave_collector(uh_ring *ring)
{
    (void)ring;
}

void uh_os_leave_roll(uh_link *link)
{
    (void)link;
}
