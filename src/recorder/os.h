/* What the recorder needs from the OS. Each OS has its own files for it, named after it. Any
 * thread, unless noted. */
#ifndef UH_RECORDER_OS_H
#define UH_RECORDER_OS_H

#include "format/ring.h"

/* ---- The process ---- */

/* A variable of the environment, or NULL if it is empty or the program has raised privileges. */
const char *uh_os_setting(const char *name);

int64_t uh_os_process_id(void);

/* Whether the kernel vouches for the cycle counter as a clock across all cores. */
typedef enum uh_verdict {
    UH_NO_OPINION,
    UH_TRUSTED,
    UH_DISTRUSTED
} uh_verdict;
uh_verdict uh_os_counter_verdict(void);

/* Where there is fork, has these called around it. */
bool uh_os_watch_forks(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Writes to standard error, past the program's streams. */
void uh_os_write_console(uh_span text);

/* ---- Memory ---- */

/* Zeroed pages, or NULL. Unless they are `inherited`, a forked child shares rather than copies
 * them, so the parent meets no page fault after a fork. */
void *uh_os_map(size_t size, bool inherited);
void uh_os_unmap(void *memory, size_t size);

/* Frees shared pages that other threads may still be writing to: the addresses stay valid. */
void uh_os_discard(void *memory, size_t size);

/* Sees to it that writing there causes no page fault. It changes nothing that is there. */
void uh_os_prefault(void *memory, size_t size);

/* ---- Modules ---- */

/* The OS's file on modules calls these two of the engine's, before the module's own constructors
 * and after its destructors. The second may come more than once. */
void uh_module_loaded(void);
void uh_module_unloading(void);

/* Whether this thread is in the first of those, and the OS forbids it to open sockets there. */
bool uh_os_is_loading(void);

/* Fills in the executable and its build id. */
void uh_os_describe_program(uh_ring_origin *origin);

/* Whether this copy of the recorder is in the executable, rather than in a library. */
bool uh_os_is_in_executable(void);

/* Keeps this copy's module loaded for good. */
void uh_os_pin_module(void);

/* Brings the code and initialised data of all modules into memory. */
void uh_os_prefault_modules(void);

/* Each copy of the recorder has a sign, which other copies can find. The second function returns
 * what the first sign that is not NULL says, among the copies of this version. */
void uh_os_put_up_sign(const void *value);
const void *uh_os_read_signs(void);

/* ---- Threads ---- */

uint32_t uh_os_thread_id(void);

/* True only if it is certain that this process no longer has a thread of that id. */
bool uh_os_thread_is_gone(uint32_t id);

/* The calling thread's name, as a C string. */
void uh_os_own_name(char name[UH_THREAD_NAME_MAX + 1]);

bool uh_os_thread_is_real_time(void);
void uh_os_sleep(int64_t ns);

/* Arranges for `on_exit` to be called on each thread that has said so, as it ends, and as late as
 * can be; and takes that back. The first and last are called once in a process. */
bool uh_os_watch_exits(void (*on_exit)(void));
void uh_os_watch_own_exit(void);
void uh_os_stop_watching_exits(void);

/* Keeps the calling thread from being cancelled, or lets it be. Returns what to undo that with. */
int uh_os_hold_cancellation(void);
void uh_os_restore_cancellation(int state);

/* Likewise puts off its signals, but for those of its own faults. */
uint64_t uh_os_hold_signals(void);
void uh_os_restore_signals(uint64_t held);

/* A thread of the recorder's own. It takes no signals, and inherits neither a real-time priority
 * nor the cores that its creator is pinned to.
 *
 * It works in turns, one at a time. On Windows, whoever waits for a turn takes it in the thread's
 * place: no thread starts or ends there while a DLL is loading, and none is left at exit. */
typedef struct uh_os_thread {
    int64_t (*take_turn)(struct uh_os_thread *thread); /* returns the nanoseconds until the next */
    uintptr_t handle;
} uh_os_thread;

enum {
    UH_NO_MORE_TURNS = -1
};

/* Returns 0 or an errno value. */
int uh_os_thread_start(uh_os_thread *thread);

/* The first waits a little for a turn, and the second for the last. They return false if there can
 * be no more, as the end of the process has killed the thread in the middle of one. */
bool uh_os_thread_await(uh_os_thread *thread);
bool uh_os_thread_join(uh_os_thread *thread);

/* Whether the main thread has left by pthread_exit, and all but this many have followed. */
bool uh_os_only_threads_left(unsigned count);

/* ---- Files ---- */

/* Gives the calling thread descriptors of its own, if the OS can, with none open. */
void uh_os_isolate_descriptors(void);

enum {
    UH_PATH_SIZE = 4096
};

/* Makes a path absolute, as seen from the present folder or, if it is `inherited` by forked
 * children, from that of the first such call. Returns false if it does not fit. Under
 * UH_LOCK_CONTROL. */
bool uh_os_anchor_path(const char *path, bool inherited, char anchored[UH_PATH_SIZE]);

/* Creates a file to write to, or opens a device or pipe. Returns a descriptor that is out of the
 * program's way, or -1 with errno set, which is EEXIST if there is a file. */
int uh_os_create_file(const char *path);
void uh_os_close_file(int fd);

/* ---- The collector ---- */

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
