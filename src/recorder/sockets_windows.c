#include "recorder/sockets.h"

#include <stdio.h>

/* An accepted socket takes after its listener, but not by any promise. */
static uh_socket made_ours(SOCKET s)
{
    u_long on = 1;
    if (s == INVALID_SOCKET)
        return UH_NO_SOCKET;
    SetHandleInformation((HANDLE)s, HANDLE_FLAG_INHERIT, 0);
    if (ioctlsocket(s, (long)FIONBIO, &on) == 0)
        return (uh_socket)s;
    uh_net_close((uh_socket)s);
    return UH_NO_SOCKET;
}

/* Winsock counts its starts, so this one keeps it going past the program's own WSACleanup. */
uh_socket uh_socket_open(int family)
{
    WSADATA about;
    int error = WSAStartup(MAKEWORD(2, 2), &about);
    if (error) {
        SetLastError((DWORD)error);
        return UH_NO_SOCKET;
    }
    return made_ours(WSASocketW(family, SOCK_STREAM, IPPROTO_TCP, NULL, 0,
                                WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

bool uh_socket_is_only_busy(void)
{
    int error = WSAGetLastError();
    return error == WSAEWOULDBLOCK || error == WSAENOBUFS;
}

uh_socket uh_net_accept(uh_socket listener)
{
    return made_ours(accept((SOCKET)listener, NULL, NULL));
}

void uh_net_close(uh_socket any)
{
    int error = WSAGetLastError();
    closesocket((SOCKET)any);
    WSASetLastError(error);
}

const char *uh_net_trouble(void)
{
    static char text[512];
    wchar_t wide[256];
    DWORD error = (DWORD)WSAGetLastError();
    /* The second is what a port gets that its owner has made exclusive. */
    if (error == WSAEADDRINUSE || error == WSAEACCES)
        return "the port is in use or reserved";
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    if (FormatMessageW(flags, NULL, error, 0, wide, UH_COUNT(wide), NULL))
        uh_narrow(wide, text, sizeof text);
    else
        snprintf(text, sizeof text, "error %lu of Winsock", error);
    return text;
}
