#include "recorder/os.h"

#include "drain/host.h"

#include <errno.h>
#include <link.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A hello that is not even queued leaves no word of its process, so it is given longer. */
    QUEUE_PATIENCE_S = 5,

    /* From headers that older systems lack. */
    SCHED_DEADLINE_POLICY = 6,
    CLOSE_RANGE_CALL = 436,
    CLOSE_RANGE_UNSHARING = 2,
};

const char *uh_os_setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static void find_build_id(const uint8_t *notes, size_t size, size_t align, uh_ring_origin *origin)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + align - 1) / align * align;
        bool is_build_id = note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                           memcmp(note + 1, "GNU", sizeof "GNU") == 0;
        for (size_t i = 0; is_build_id && i < note->n_descsz && 2 * i + 2 < sizeof origin->build_id;
             i++)
            snprintf(origin->build_id + 2 * i, 3, "%02x", notes[value + i]);
        at = (value + note->n_descsz + align - 1) / align * align;
    }
}

/* The executable is the first module, so one is enough. */
static int describe_first_module(struct dl_phdr_info *module, size_t size, void *origin)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            find_build_id((const uint8_t *)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                          segment->p_align == 8 ? 8 : 4, origin);
    }
    return 1;
}

void uh_os_describe_program(uh_ring_origin *origin)
{
    ssize_t length = readlink("/proc/self/exe", origin->executable, sizeof origin->executable - 1);
    origin->executable[length > 0 ? length : 0] = '\0';
    dl_iterate_phdr(describe_first_module, origin);
}

bool uh_os_is_in_executable(void)
{
    /* The linker's name for the start of this module. */
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start")
        __attribute__((visibility("hidden")));
    return (uintptr_t)&own_header + own_header.e_phoff == getauxval(AT_PHDR);
}

int64_t uh_os_process_id(void)
{
    return getpid();
}

uint32_t uh_os_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

void uh_os_own_name(char name[UH_THREAD_NAME_MAX + 1])
{
    if (prctl(PR_GET_NAME, name) != 0)
        name[0] = '\0';
}

bool uh_os_thread_is_real_time(void)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE_POLICY;
}

bool uh_os_only_threads_left(unsigned count)
{
    char status[4096];
    char threads[32];
    uh_read_text("/proc/self/status", status, sizeof status);
    /* The main thread is still counted, as a zombie. */
    snprintf(threads, sizeof threads, "\nThreads:\t%u\n", count + 1);
    return strstr(status, "\nState:\tZ") && strstr(status, threads);
}

void uh_os_isolate_descriptors(int kept)
{
    if (syscall(CLOSE_RANGE_CALL, kept + 1, ~0U, CLOSE_RANGE_UNSHARING) == 0 && kept > 0)
        syscall(CLOSE_RANGE_CALL, 0, kept - 1, 0);
}

/* By system call, as libc's own function would make every zone a point of thread cancellation. */
void uh_os_sleep(int64_t ns)
{
    struct timespec time = {(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, NULL);
}

void *uh_os_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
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

/* The program's signals may interrupt any of this, time and again. */
static bool await(int fd, short event, int64_t deadline_ns)
{
    struct pollfd wanted = {fd, event, 0};
    int ready;
    do
        ready = poll(&wanted, 1, (int)uh_max((deadline_ns - uh_monotonic_ns()) / 1000000, 0));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

static bool send_hello(int fd, const char *name, const uh_hello *hello)
{
    /* Binding no name gets one from the kernel, for the answer to come back to. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length >= sizeof address.sun_path ||
        bind(fd, (const struct sockaddr *)&address, sizeof address.sun_family) != 0)
        return false;
    memcpy(address.sun_path + 1, name, length);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    if (connect(fd, (const struct sockaddr *)&address, size) != 0)
        return false;

    int64_t deadline_ns = uh_monotonic_ns() + (int64_t)QUEUE_PATIENCE_S * 1000000000;
    while (send(fd, hello, sizeof *hello, MSG_NOSIGNAL) < 0) {
        if (errno != EAGAIN || !await(fd, POLLOUT, deadline_ns))
            return false;
    }
    return true;
}

static void *attach(int segment, int flags)
{
    void *memory = shmat(segment, NULL, flags);
    return (intptr_t)memory == -1 ? NULL : memory;
}

/* Returns false if the ring is refused. */
static bool hear_answer(int fd, uh_link *link)
{
    link->answered = await(fd, POLLIN, uh_monotonic_ns() + UH_PATIENCE_NS);
    if (!link->answered)
        return true;
    uh_answer answer;
    if (recv(fd, &answer, sizeof answer, 0) != sizeof answer || answer.taken != 1)
        return false;
    if (!link->roll)
        link->roll = attach(answer.roll, SHM_RDONLY);
    return true;
}

uh_ring *uh_os_join_collector(const char *address, const uh_ring_origin *origin, uh_link *link)
{
    if (strlen(address) <= UH_TOKEN_SIZE)
        return NULL;
    uh_hello hello;
    memset(&hello, 0, sizeof hello);
    memcpy(hello.token, address, UH_TOKEN_SIZE);
    hello.version = UH_RING_VERSION;
    hello.origin = *origin;

    /* Marked for removal at once, it goes with its last user however that ends. Linux still lets
     * the collector attach it. If there is no segment, the hello lets the collector say so. */
    hello.segment = link->segment = shmget(IPC_PRIVATE, sizeof(uh_ring), 0600);
    uh_ring *ring = attach(hello.segment, 0);
    shmctl(hello.segment, IPC_RMID, NULL);

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool taken =
        fd >= 0 && send_hello(fd, address + UH_TOKEN_SIZE, &hello) && hear_answer(fd, link);
    if (fd >= 0)
        close(fd);
    if (ring && !taken)
        uh_os_leave_collector(ring);
    return taken ? ring : NULL;
}

bool uh_os_collector_lives(const uh_link *link)
{
    /* A process that has given up its privileges may not ask, and gets 0. */
    return !link->answered || uh_segment_users(link->segment) != 1;
}

void uh_os_leave_collector(uh_ring *ring)
{
    shmdt(ring);
}

void uh_os_leave_roll(uh_link *link)
{
    if (link->roll)
        shmdt(link->roll);
    link->roll = NULL;
}
