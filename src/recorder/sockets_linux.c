#include "recorder/sockets.h"

#include "recorder/os_linux.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK
};

uh_socket uh_socket_open(int family)
{
    return uh_moved_high(syscall(SYS_socket, family, SOCK_STREAM | FLAGS, 0));
}

bool uh_socket_is_only_busy(void)
{
    return errno == EAGAIN || errno == EINTR;
}

uh_socket uh_net_accept(uh_socket listener)
{
    return uh_moved_high(syscall(SYS_accept4, listener, NULL, NULL, FLAGS));
}

void uh_net_close(uh_socket any)
{
    uh_os_close_file((int)any);
}

const char *uh_net_trouble(void)
{
    return strerror(errno);
}
