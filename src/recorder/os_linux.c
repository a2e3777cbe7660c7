/* The process, its memory and its files. */
#include "recorder/os_linux.h"

#include "drain/host.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HIGH_DESCRIPTOR = 500,

    /* From headers that older systems lack. */
    CLOSE_RANGE_CALL = 436,
    CLOSE_RANGE_UNSHARING = 2,
    POPULATE_WRITE = 23,
};

const char *uh_os_setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

int64_t uh_os_process_id(void)
{
    return getpid();
}

/* The kernel tests the counter against other clocks and between cores, and takes it off this list
 * when it fails. */
uh_verdict uh_os_counter_verdict(void)
{
    char list[256] = " ";
    uh_read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource", list + 1,
                 sizeof list - 1);
    if (!list[1])
        return UH_NO_OPINION;
    return strstr(list, " tsc ") || strstr(list, " arch_sys_counter ") ? UH_TRUSTED : UH_DISTRUSTED;
}

bool uh_os_watch_forks(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0;
}

void uh_os_write_console(uh_span text)
{
    while (text.size > 0) {
        long count = syscall(SYS_write, STDERR_FILENO, text.data, text.size);
        if (count <= 0)
            return;
        text = (uh_span){text.data + count, text.size - (size_t)count};
    }
}

void *uh_os_map(size_t size, bool inherited)
{
    int flags = (inherited ? MAP_PRIVATE : MAP_SHARED) | MAP_ANONYMOUS;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void uh_os_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

void uh_os_discard(void *memory, size_t size)
{
    int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    (void)mmap(memory, size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

/* It takes Linux 5.14. Before that, mlockall does the same. */
void uh_os_prefault(void *memory, size_t size)
{
    size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
    madvise((char *)memory - into_page, into_page + size, POPULATE_WRITE);
}

/* Descriptors are opened and closed by system call, as a sanitizer that watches libc's functions
 * takes all threads to have the same ones, which the recorder's need not. */

void uh_os_isolate_descriptors(void)
{
    syscall(CLOSE_RANGE_CALL, 0, ~0U, CLOSE_RANGE_UNSHARING);
}

bool uh_os_anchor_path(const char *path, bool inherited, char anchored[UH_PATH_SIZE])
{
    static char first_folder[UH_PATH_SIZE];
    static char present_folder[UH_PATH_SIZE];
    char *folder = inherited ? first_folder : present_folder;
    if (!(inherited && *folder) && !getcwd(folder, UH_PATH_SIZE))
        snprintf(folder, UH_PATH_SIZE, ".");
    bool is_absolute = *path == '/';
    return snprintf(anchored, UH_PATH_SIZE, "%s%s%s", is_absolute ? "" : folder,
                    is_absolute ? "" : "/", path) < UH_PATH_SIZE;
}

int uh_moved_high(long fd)
{
    long high = fd < 0 ? -1 : syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high < 0)
        return (int)fd;
    uh_os_close_file((int)fd);
    return (int)high;
}

int uh_os_create_file(const char *path)
{
    int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_LARGEFILE;
    long fd = syscall(SYS_openat, AT_FDCWD, path, flags | O_CREAT | O_EXCL, 0666);
    if (fd >= 0 || errno != EEXIST)
        return uh_moved_high(fd);
    /* A device or a pipe is there to be written to, and a folder is a mistake. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return uh_moved_high(syscall(SYS_openat, AT_FDCWD, path, flags));
    errno = EEXIST;
    return -1;
}

void uh_os_close_file(int fd)
{
    syscall(SYS_close, fd);
}
