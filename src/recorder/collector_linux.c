/* Meeting the collector, as format/ring.h describes. */
#include "recorder/os.h"

#include "drain/host.h"

#include <errno.h>
#include <poll.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A hello that is not even queued leaves no word of its process, so it is given longer. */
enum {
    QUEUE_PATIENCE_S = 5
};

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
