#include "server/guard.h"

#include <netinet/in.h>
#include <sys/random.h>
#include <unistd.h>

bool uh_secret_make(uh_secret *secret)
{
    uint8_t bytes[UH_SECRET_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        g_snprintf(secret->text + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

const char *uh_after_secret(const char *path, const uh_secret *secret)
{
    if (*path++ != '/' || strnlen(path, UH_SECRET_LENGTH) < UH_SECRET_LENGTH)
        return nullptr;
    volatile unsigned difference = 0; /* so that the loop cannot be made to stop early */
    for (size_t i = 0; i < UH_SECRET_LENGTH; i++)
        difference |= (unsigned)(path[i] ^ secret->text[i]);
    return difference == 0 ? path + UH_SECRET_LENGTH : nullptr;
}

static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = host + strlen(names[i]);
        return !*port || (*port == ':' && g_ascii_string_to_unsigned(port + 1, 10, 1, UINT16_MAX,
                                                                     nullptr, nullptr));
    }
    return false;
}

bool uh_request_is_local(uh_connection *connection)
{
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    if (!host || !is_loopback(host))
        return false;
    g_autofree char *own_origin = g_strconcat("http://", host, nullptr);
    return !origin || g_ascii_strcasecmp(origin, own_origin) == 0;
}

/* The user that the kernel lists for the IPv4 socket with these ends, or -1. */
static int64_t owner_of(const struct sockaddr_in *near, const struct sockaddr_in *far)
{
    enum {
        COLUMNS_BEFORE_USER = 6 /* the two ends, the state, the queues, the timer, the retries */
    };
    g_autofree char *ends =
        g_strdup_printf("%08X:%04X %08X:%04X 01 ", near->sin_addr.s_addr, ntohs(near->sin_port),
                        far->sin_addr.s_addr, ntohs(far->sin_port));
    g_autofree char *table = nullptr;
    const char *at = g_file_get_contents("/proc/net/tcp", &table, nullptr, nullptr)
                         ? strstr(table, ends)
                         : nullptr;
    for (int column = 0; at && column < COLUMNS_BEFORE_USER; column++) {
        at += strcspn(at, " ");
        at += strspn(at, " ");
    }
    return at ? g_ascii_strtoll(at, nullptr, 10) : -1;
}

bool uh_peer_is_user(uh_connection *connection)
{
    int socket = uh_connection_socket(connection);
    struct sockaddr_in ours = {};
    struct sockaddr_in theirs = {};
    socklen_t size = sizeof ours;
    if (getsockname(socket, (struct sockaddr *)&ours, &size) != 0 ||
        getpeername(socket, (struct sockaddr *)&theirs, &size) != 0)
        return false;
    int64_t owner = owner_of(&theirs, &ours);
    /* Under sudo, the browser may be that of whoever ran it. */
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, owner);
    return owner == getuid() || owner == 0 || g_strcmp0(g_getenv("SUDO_UID"), number) == 0;
}
