/* BSD sockets, and the few things in which each OS's differ. Only net.c uses it. */
#ifndef UH_RECORDER_SOCKETS_H
#define UH_RECORDER_SOCKETS_H

#include "recorder/net.h"

#if defined(_WIN32)
#include "writer/system_windows.h"

#include <winsock2.h>
#include <ws2tcpip.h>

typedef SOCKET uh_native_socket;
typedef int uh_transfer_size;

/* There, SO_REUSEADDR would let other programs take the port, and is not needed to bind it anew. */
#define UH_ADDRESS_OPTION SO_EXCLUSIVEADDRUSE
#define UH_SEND_FLAGS 0
#else
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

typedef int uh_native_socket;
typedef size_t uh_transfer_size;

#define UH_ADDRESS_OPTION SO_REUSEADDR
#define UH_SEND_FLAGS MSG_NOSIGNAL
#endif

/* A TCP socket that never waits and that no child inherits, or UH_NO_SOCKET. */
uh_socket uh_socket_open(int family);

/* Whether the call that has just failed may be tried again later. */
bool uh_socket_is_only_busy(void);

#endif
