/* What the recorder needs from the OS. Each OS has a file for it. Any thread, unless noted. */
#ifndef UH_RECORDER_OS_H
#define UH_RECORDER_OS_H

#include "format/ring.h"

/* A variable of the environment, or NULL if it is empty or the program has raised privileges. */
const char *uh_os_setting(const char *name);

/* Fills in the executable and its build id. */
void uh_os_describe_program(uh_ring_origin *origin);

/* Whether this copy of the recorder is in the executable, rather than in a library. */
bool uh_os_is_in_executable(void);

int64_t uh_os_process_id(void);
uint32_t uh_os_thread_id(void);

/* The calling thread's name, as a C string. */
void uh_os_own_name(char name[UH_THREAD_NAME_MAX + 1]);

bool uh_os_thread_is_real_time(void);

/* Whether the main thread has left by pthread_exit, and all but this many have followed. */
bool uh_os_only_threads_left(unsigned count);

/* Gives the calling thread descriptors of its own, if the OS can, with none open but `kept`. */
void uh_os_isolate_descriptors(int kept);

void uh_os_sleep(int64_t ns);

/* Zeroed pages, or NULL. A forked child shares them rather than copying them. */
void *uh_os_map(size_t size);
void uh_os_unmap(void *memory, size_t size);

/* Frees shared pages that other threads may still be writing to: the addresses stay valid. */
void uh_os_discard(void *memory, size_t size);

/* Whether the kernel vouches for the cycle counter as a clock across all cores. */
typedef enum uh_verdict {
    UH_NO_OPINION,
    UH_TRUSTED,
    UH_DISTRUSTED
} uh_verdict;
uh_verdict uh_os_counter_verdict(void);

/* What ties a process to its collector. It starts zeroed, and a forked child keeps it. */
typedef struct uh_link {
    int segment;
    bool answered;
    const void *roll;
} uh_link;

/* Makes a ring and offers it to the collector at `address`. Returns NULL if it is refused. One that
 * is slow to answer can take the ring later. */
uh_ring *uh_os_join_collector(const char *address, const uh_ring_origin *origin, uh_link *link);
bool uh_os_collector_lives(const uh_link *link);
void uh_os_leave_collector(uh_ring *ring);
void uh_os_leave_roll(uh_link *link);

#endif
