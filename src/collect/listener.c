#include "collect/listener.h"

#include "drain/host.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef struct offer {
    uh_hello hello;
    size_t size;
    pid_t pid; /* as this process sees it, which in a container is not as the program does */
    struct sockaddr_un sender;
    socklen_t sender_size;
} offer;

static void *attach_segment(int segment, int flags)
{
    void *memory = shmat(segment, nullptr, flags);
    return (intptr_t)memory == -1 ? nullptr : memory;
}

/* Marked for removal at once, it goes with its last user. Where it cannot be made no ring can be
 * either, and each program's refusal says so. */
static void open_roll(uh_listener *listener)
{
    listener->roll = shmget(IPC_PRIVATE, 1, 0444);
    listener->roll_memory = attach_segment(listener->roll, SHM_RDONLY);
    shmctl(listener->roll, IPC_RMID, nullptr);
}

bool uh_listener_open(uh_listener *listener, GError **error)
{
    /* Anyone can find the socket's name, but only our descendants know the token. */
    uint8_t secret[UH_TOKEN_SIZE / 4 * 3];
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    *listener = (uh_listener){.fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    if (listener->fd < 0 || getrandom(secret, sizeof secret, 0) != sizeof secret ||
        setsockopt(listener->fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
        bind(listener->fd, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(listener->fd, (struct sockaddr *)&address, &size) != 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot listen for programs: %s",
                    g_strerror(errno));
        return false;
    }
    g_autofree char *token = g_base64_encode(secret, sizeof secret);
    listener->address = g_strconcat(token, address.sun_path + 1, nullptr);
    open_roll(listener);
    return true;
}

void uh_listener_close(uh_listener *listener)
{
    if (listener->fd >= 0)
        close(listener->fd);
    if (listener->roll_memory)
        shmdt(listener->roll_memory);
    g_free(listener->address);
    *listener = (uh_listener){.fd = -1};
}

static bool receive(int fd, offer *o)
{
    memset(o, 0, sizeof *o);
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct iovec data = {&o->hello, sizeof o->hello};
    struct msghdr message = {.msg_name = &o->sender,
                             .msg_namelen = sizeof o->sender,
                             .msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(fd, &message, 0);
    if (size < 0)
        return false;
    o->size = (size_t)size;
    o->sender_size = message.msg_namelen;
    const struct cmsghdr *credentials = CMSG_FIRSTHDR(&message);
    if (credentials && credentials->cmsg_type == SCM_CREDENTIALS)
        memcpy(&o->pid, CMSG_DATA(credentials) + offsetof(struct ucred, pid), sizeof o->pid);
    return true;
}

static bool is_our_version(const offer *o)
{
    return o->hello.version == UH_RING_VERSION && o->size == sizeof o->hello;
}

static uh_ring *attach(const offer *o)
{
    struct shmid_ds status;
    bool fits = is_our_version(o) && shmctl(o->hello.segment, IPC_STAT, &status) == 0 &&
                status.shm_segsz == sizeof(uh_ring) && status.shm_cpid == o->pid;
    return fits ? attach_segment(o->hello.segment, 0) : nullptr;
}

static const char *why_refused(const offer *o, bool still_waiting)
{
    if (!is_our_version(o))
        return "its recorder is of another version than this command; rebuild it, or run it with "
               "UNHITCH_OUTPUT=FILE";
    if (!still_waiting)
        return "it ended while this command was stopped, or too busy to answer it";
    return "it cannot share System V memory with this command, as in a sandbox or as another "
           "user; run it with UNHITCH_OUTPUT=FILE";
}

bool uh_listener_accept(uh_listener *listener, uh_guest *guest, uh_ring_origin *origin,
                        GError **error)
{
    offer o;
    if (!receive(listener->fd, &o) || memcmp(o.hello.token, listener->address, UH_TOKEN_SIZE) != 0)
        return false;
    *guest = (uh_guest){attach(&o), o.hello.segment, o.pid};
    *origin = o.hello.origin;
    origin->executable[sizeof origin->executable - 1] = '\0';
    origin->build_id[sizeof origin->build_id - 1] = '\0';

    uh_answer answer = {guest->ring != nullptr, listener->roll};
    bool heard = sendto(listener->fd, &answer, sizeof answer, MSG_NOSIGNAL,
                        (struct sockaddr *)&o.sender, o.sender_size) > 0;
    if (!guest->ring)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "process %d is not recorded: %s",
                    (int)o.pid, why_refused(&o, heard));
    return true;
}

bool uh_listener_expects_guests(const uh_listener *listener)
{
    return listener->roll_memory && uh_segment_users(listener->roll) > 1;
}

bool uh_guest_lives(const uh_guest *guest)
{
    return uh_segment_users(guest->segment) > 1;
}

void uh_guest_page_out(const uh_guest *guest)
{
    madvise(guest->ring, sizeof *guest->ring, MADV_DONTNEED);
}

void uh_guest_detach(const uh_guest *guest)
{
    shmdt(guest->ring);
}
