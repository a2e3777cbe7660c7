/* What the recorder needs from the OS. Each OS has a file for it. Any thread, unless noted. */
#ifndef UH_RECORDER_OS_H
#define UH_RECORDER_OS_H

#include "format/ring.h"

/* A variable of the environment, or NULL if it is empty or the program has raised privileges. */
const char *uh_os_setting(const char *name);

/* Fills in the executable and its build id. */
void uh_os_describe_program(uh_ring_origin *origin);

int64_t uh_os_process_id(void);
uint32_t uh_os_thread_id(void);

/* The calling thread's name, as a C string. */
void uh_os_own_name(char name[UH_THREAD_NAME_MAX + 1]);

bool uh_os_thread_is_real_time(void);

/* Whether the main thread has left by pthread_exit, and all but the calling one have followed. */
bool uh_os_thread_is_last(void);
void uh_os_sleep(int64_t ns);

/* Zeroed pages, or NULL. A forked child shares them rather than copying them. */
void *uh_os_map(size_t size);
void uh_os_unmap(void *memory, size_t size);

/* Whether the kernel vouches for the cycle counter as a clock across all cores. */
typedef enum uh_verdict {
    UH_NO_OPINION,
    UH_TRUSTED,
    UH_DISTRUSTED
} uh_verdict;
uh_verdict uh_os_counter_verdict(void);

/* Makes a ring and offers it to the collector at `address`. Returns NULL if it is not taken.
 * `*link` is for uh_os_collector_lives. */
uh_ring *uh_os_join_collector(const char *address, const uh_ring_origin *origin, int *link);
bool uh_os_collector_lives(int link);
void uh_os_leave_collector(uh_ring *ring);

#endif
