#include "recorder/net.h"

#include "recorder/sockets.h"

enum {
    LOOPBACK_NETWORK = 127,

    /* Windows takes all that it is given at once, which would hide that a peer is behind. */
    MOST_AT_ONCE = 1 << 20,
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
    *is_loopback = ntohl(a->v4.sin_addr.s_addr) >> 24 == LOOPBACK_NETWORK;
    return parsed;
}

static void switch_on(uh_native_socket s, int level, int option)
{
    int on = 1;
    setsockopt(s, level, option, (const char *)&on, sizeof on);
}

uh_result uh_net_listen(const char *host, int *port, bool has_token, uh_socket *listener)
{
    address a;
    bool is_loopback;
    if (!parse(host, *port, &a, &is_loopback))
        return UH_BAD_ADDRESS;
    if (!is_loopback && !has_token)
        return UH_TOKEN_NEEDED;

    uh_socket opened = uh_socket_open(a.any.sa_family);
    if (opened == UH_NO_SOCKET)
        return UH_CANNOT_LISTEN;
    uh_native_socket s = (uh_native_socket)opened;
    socklen_t size = sizeof a;
    switch_on(s, SOL_SOCKET, UH_ADDRESS_OPTION);
    switch_on(s, IPPROTO_TCP, TCP_NODELAY); /* which peers inherit */
    if (bind(s, &a.any, size) != 0 || listen(s, SOMAXCONN) != 0 ||
        getsockname(s, &a.any, &size) != 0) {
        uh_net_close(opened);
        return UH_CANNOT_LISTEN;
    }
    *port = ntohs(a.any.sa_family == AF_INET ? a.v4.sin_port : a.v6.sin6_port);
    *listener = opened;
    return UH_OK;
}

static uh_transfer_size portion(size_t size)
{
    return (uh_transfer_size)(size < MOST_AT_ONCE ? size : MOST_AT_ONCE);
}

static ptrdiff_t moved(ptrdiff_t count)
{
    if (count >= 0)
        return count;
    return uh_socket_is_only_busy() ? 0 : UH_SOCKET_BROKEN;
}

ptrdiff_t uh_net_receive(uh_socket peer, uint8_t *bytes, size_t capacity)
{
    ptrdiff_t count = recv((uh_native_socket)peer, (char *)bytes, portion(capacity), 0);
    return count == 0 ? UH_SOCKET_ENDED : moved(count);
}

ptrdiff_t uh_net_send(uh_socket peer, uh_span bytes)
{
    return moved(
        send((uh_native_socket)peer, (const char *)bytes.data, portion(bytes.size), UH_SEND_FLAGS));
}
