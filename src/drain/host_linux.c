#include "drain/host.h"

#include "unhitch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t uh_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t uh_wall_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

uint64_t uh_ordered_ticks(void)
{
#if defined(__x86_64__)
    __asm__ __volatile__("lfence" ::: "memory");
    return uh_cycle_counter_();
#elif defined(__aarch64__)
    __asm__ __volatile__("isb" ::: "memory");
    return uh_cycle_counter_();
#else
    return (uint64_t)uh_monotonic_ns();
#endif
}

void uh_host_name(char *name, size_t size)
{
    name[gethostname(name, size) == 0 ? size - 1 : 0] = '\0';
}

static pthread_mutex_t locks[UH_LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                          PTHREAD_MUTEX_INITIALIZER};

void uh_lock(uh_lock_id lock)
{
    pthread_mutex_lock(&locks[lock]);
}

void uh_unlock(uh_lock_id lock)
{
    pthread_mutex_unlock(&locks[lock]);
}

void uh_reset_locks(void)
{
    for (int lock = 0; lock < UH_LOCKS; lock++)
        pthread_mutex_init(&locks[lock], NULL);
}

/* By system call, as a sanitizer that watches libc's functions takes all threads to have the same
 * descriptors, which the drain's need not. */
void uh_read_text(const char *path, char *text, size_t size)
{
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    memset(text, 0, size);
    if (fd < 0)
        return;
    syscall(SYS_read, fd, text, size - 1);
    syscall(SYS_close, fd);
}

void uh_os_thread_name(int64_t pid, uint32_t thread, char *name, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/task/%" PRIu32 "/comm", pid, thread);
    uh_read_text(path, name, size);
    name[strcspn(name, "\n")] = '\0';
}

void uh_stamp_file(const char *path, char *text, size_t size)
{
    struct stat file;
    *text = '\0';
    if (stat(path, &file) == 0)
        snprintf(text, size, "%llu@%lld.%09ld", (unsigned long long)file.st_size,
                 (long long)file.st_mtim.tv_sec, (long)file.st_mtim.tv_nsec);
}

uint64_t uh_segment_users(int segment)
{
    struct shmid_ds status;
    return shmctl(segment, IPC_STAT, &status) == 0 ? status.shm_nattch : 0;
}
