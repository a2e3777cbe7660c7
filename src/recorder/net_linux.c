#include "recorder/net.h"

#include "recorder/os_linux.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK
};

typedef union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

static bool parse(const char *host, int port, address *a, bool *is_loopback)
{
    *a = (address){.v6 = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)}};
    if (inet_pton(AF_INET6, host, &a->v6.sin6_addr) == 1) {
        *is_loopback = IN6_IS_ADDR_LOOPBACK(&a->v6.sin6_addr);
        return true;
    }
    a->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    bool parsed = inet_pton(AF_INET, host, &a->v4.sin_addr) == 1;
    *is_loopback = ntohl(a->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return parsed;
}

uh_result uh_net_listen(const char *host, int *port, bool has_token, uh_socket *listener)
{
    address a;
    bool is_loopback;
    if (!parse(host, *port, &a, &is_loopback))
        return UH_BAD_ADDRESS;
    if (!is_loopback && !has_token)
        return UH_TOKEN_NEEDED;

    socklen_t size = sizeof a;
    int fd = uh_moved_high(syscall(SYS_socket, a.any.sa_family, SOCK_STREAM | FLAGS, 0));
    if (fd < 0)
        return UH_CANNOT_LISTEN;
    /* Peers inherit the second option. */
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(fd, &a.any, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &a.any, &size) != 0) {
        uh_net_close(fd);
        return UH_CANNOT_LISTEN;
    }
    *port = ntohs(a.any.sa_family == AF_INET ? a.v4.sin_port : a.v6.sin6_port);
    *listener = fd;
    return UH_OK;
}

uh_socket uh_net_accept(uh_socket listener)
{
    return uh_moved_high(syscall(SYS_accept4, listener, NULL, NULL, FLAGS));
}

static ptrdiff_t moved(ssize_t count)
{
    if (count >= 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? 0 : UH_SOCKET_BROKEN;
}

ptrdiff_t uh_net_receive(uh_socket peer, uint8_t *bytes, size_t capacity)
{
    ssize_t count = recv((int)peer, bytes, capacity, 0);
    return count == 0 ? UH_SOCKET_ENDED : moved(count);
}

ptrdiff_t uh_net_send(uh_socket peer, uh_span bytes)
{
    return moved(send((int)peer, bytes.data, bytes.size, MSG_NOSIGNAL));
}

void uh_net_close(uh_socket any)
{
    uh_os_close_file((int)any);
}
