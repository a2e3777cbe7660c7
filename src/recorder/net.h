/* The sockets of a listening program. None of them ever waits. In the turns of the
 * worker that made them only. */
#ifndef UH_RECORDER_NET_H
#define UH_RECORDER_NET_H

#include "format/bytes.h"
#include "unhitch/control.h"

typedef intptr_t uh_socket;

enum {
    UH_NO_SOCKET = -1,

    /* In place of a count of bytes. */
    UH_SOCKET_ENDED = -1, /* the peer has sent its last */
    UH_SOCKET_BROKEN = -2,
};

/* Listens at a numeric address, in which `*port` becomes the real one. Right after
 * UH_CANNOT_LISTEN, the second function says why. */
uh_result uh_net_listen(const char *host, int *port, bool has_token, uh_socket *listener);
const char *uh_net_trouble(void);

/* The next connection, or UH_NO_SOCKET. */
uh_socket uh_net_accept(uh_socket listener);

/* These return how many bytes they moved, which may be 0, or one of the two values above. */
ptrdiff_t uh_net_receive(uh_socket peer, uint8_t *bytes, size_t capacity);
ptrdiff_t uh_net_send(uh_socket peer, uh_span bytes);

void uh_net_close(uh_socket any);

#endif
