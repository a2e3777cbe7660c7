/* What recording needs to know of the machine. Each OS has a file for it. Any thread. */
#ifndef UH_DRAIN_HOST_H
#define UH_DRAIN_HOST_H

#include "unhitch.h"

#if defined(UH_INLINES_EVENTS)
#define UH_HAS_COUNTER 1
#elif defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#define UH_HAS_COUNTER 1
#define uh_cycle_counter_ __rdtsc
#elif defined(_WIN32) && defined(__x86_64__)
#define UH_HAS_COUNTER 1
#define uh_cycle_counter_ __builtin_ia32_rdtsc
#endif

int64_t uh_monotonic_ns(void);
int64_t uh_wall_ns(void);

/* The cycle counter, read after all earlier instructions; the OS clock where there is none. */
uint64_t uh_ordered_ticks(void);

/* These write a C string, which is empty if the name cannot be had. */
void uh_host_name(char *name, size_t size);
void uh_os_thread_name(int64_t pid, uint32_t thread, char *name, size_t size);

/* The process's locks, in the order in which one thread may hold several. */
typedef enum uh_lock_id {
    UH_LOCK_CONTROL, /* for starting and stopping */
    UH_LOCK_MONITOR,
    UH_LOCK_STATE, /* for what outlasts a recording; nothing waits or calls out under it */
    UH_LOCKS
} uh_lock_id;

void uh_lock(uh_lock_id lock);
void uh_unlock(uh_lock_id lock);

/* In a forked child: unlocks all, whoever held them. */
void uh_reset_locks(void);

/* ---- Only on Linux ---- */

/* The start of a small file as a C string, which is empty if it cannot be read. */
void uh_read_text(const char *path, char *text, size_t size);

/* For a file without a build id: a word that changes when the file does, or an empty string. */
void uh_stamp_file(const char *path, char *text, size_t size);

/* How many processes have a System V segment attached, or 0 if it is gone. */
uint64_t uh_segment_users(int segment);

#endif
