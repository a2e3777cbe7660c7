#include "collect/link.h"

#include "format/wire.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum {
    ROOM = 256 << 10,

    /* A program that records nothing sends nothing, so only probes tell it from a cut cable. */
    PROBE_PERIOD_S = 2,
    UNANSWERED_PROBES = 7,
};

/* A macro, since static analysis does not follow a variadic function to its result. */
#define FAIL(error, ...) (g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, __VA_ARGS__), false)

/* Words errno. */
static bool fail_to_hear(const uh_link *link, GError **error)
{
    if (errno == EAGAIN)
        return FAIL(error, "%s has said nothing for %d s", link->name, UH_LINK_PATIENCE_S);
    return FAIL(error, "the connection to %s is broken: %s", link->name, g_strerror(errno));
}

/* ---- Connecting ---- */

static void set_options(int fd)
{
    struct timeval patience = {.tv_sec = UH_LINK_PATIENCE_S};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience); /* and for connect */
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_PERIOD_S}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_PERIOD_S}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){UNANSWERED_PROBES}, sizeof(int));
}

/* Returns 0 or an errno value. */
static int try_address(uh_link *link, const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    set_options(fd);
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0) {
        link->fd = fd;
        return 0;
    }
    int number = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(fd);
    return number;
}

static bool connect_to(uh_link *link, const uh_address *address, GError **error)
{
    g_autofree char *port = g_strdup_printf("%d", address->port);
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int outcome = getaddrinfo(address->host, port, &wanted, &found);
    if (outcome != 0)
        return FAIL(error, "cannot find the host %s: %s", address->host, gai_strerror(outcome));
    int number = EADDRNOTAVAIL;
    for (const struct addrinfo *each = found; each && number; each = each->ai_next)
        number = try_address(link, each);
    freeaddrinfo(found);
    if (number == ECONNREFUSED)
        return FAIL(error, "nobody listens at %s; a program does if it has UNHITCH_LISTEN set",
                    link->name);
    return !number || FAIL(error, "cannot connect to %s: %s", link->name, g_strerror(number));
}

/* ---- Greeting ---- */

static bool send_all(const uh_link *link, uh_span bytes, GError **error)
{
    for (size_t sent = 0; sent < bytes.size;) {
        ssize_t count = send(link->fd, bytes.data + sent, bytes.size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return fail_to_hear(link, error);
        sent += (size_t)MAX(count, 0);
    }
    return true;
}

static bool greet(const uh_link *link, bool wants_trace, const char *token, GError **error)
{
    uh_buffer greeting = {};
    uh_put_greeting(&greeting, wants_trace, token);
    bool sent = send_all(link, uh_buffer_span(&greeting), error);
    uh_buffer_free(&greeting);
    return sent;
}

static bool fail_as_foreign(const uh_link *link, GError **error)
{
    return FAIL(error, "what listens at %s is not a program with unhitch", link->name);
}

static bool is_welcome(const uh_link *link, const uh_record *record, GError **error)
{
    if (record->kind != UH_RECORD_GREETING)
        return fail_as_foreign(link, error);
    uh_span reason = record->greeting.text;
    if (reason.size == 0)
        return true;
    g_autofree char *text = g_utf8_make_valid((const char *)reason.data, (gssize)reason.size);
    return FAIL(error, "the program at %s refuses: %s%s", link->name, text,
                strstr(text, "token") ? "; give it in UNHITCH_TOKEN or with --token-file" : "");
}

/* A byte at a time, so as to take nothing of what follows. */
static bool hear_greeting(const uh_link *link, GError **error)
{
    gint64 deadline_us = g_get_monotonic_time() + UH_LINK_PATIENCE_S * G_TIME_SPAN_SECOND;
    uint8_t heard[UH_WIRE_RECORD_MAX];
    for (size_t size = 1; size <= sizeof heard; size++) {
        ssize_t count = TEMP_FAILURE_RETRY(recv(link->fd, &heard[size - 1], 1, 0));
        if (count == 0 || (count < 0 && errno == ECONNRESET))
            return FAIL(error,
                        "%s hung up: it is not a program with unhitch, or has too many peers",
                        link->name);
        if (count < 0)
            return fail_to_hear(link, error);
        size_t magic = MIN(size, UH_WIRE_MAGIC_SIZE);
        if (memcmp(heard, UH_WIRE_MAGIC, magic) != 0)
            break;
        uh_cursor cursor = uh_cursor_over((uh_span){heard + magic, size - magic});
        uh_record record;
        if (uh_take_record(&cursor, &record))
            return is_welcome(link, &record, error);
        if (g_get_monotonic_time() > deadline_us)
            break;
    }
    return fail_as_foreign(link, error);
}

bool uh_link_open(uh_link *link, const uh_remote *remote, bool wants_trace, GError **error)
{
    *link = (uh_link){.fd = -1};
    uh_address address;
    if (!uh_address_parse(remote->address, &address))
        return FAIL(error, "an address is PORT, HOST, HOST:PORT or [IPV6]:PORT, not '%s'",
                    remote->address);
    if (uh_text(remote->token).size > UH_TOKEN_MAX)
        return FAIL(error, "the token is longer than %d bytes", UH_TOKEN_MAX);
    link->name = g_strdup_printf(strchr(address.host, ':') ? "[%s]:%d" : "%s:%d", address.host,
                                 address.port);
    link->room = g_malloc(ROOM);
    return connect_to(link, &address, error) && greet(link, wants_trace, remote->token, error) &&
           hear_greeting(link, error);
}

void uh_link_close(uh_link *link)
{
    if (link->fd >= 0)
        close(link->fd);
    g_free(link->name);
    g_free(link->room);
}

/* ---- Once it is open ---- */

bool uh_link_receive(uh_link *link, uh_span *bytes, GError **error)
{
    ssize_t count = TEMP_FAILURE_RETRY(recv(link->fd, link->room, ROOM, 0));
    *bytes = (uh_span){link->room, (size_t)MAX(count, 0)};
    return count >= 0 || fail_to_hear(link, error);
}

void uh_link_leave(const uh_link *link)
{
    shutdown(link->fd, SHUT_WR);
}

bool uh_remote_exchange(const uh_remote *remote, uh_span changes, uh_settings *settings,
                        GError **error)
{
    g_auto(uh_link) link;
    if (!uh_link_open(&link, remote, false, error) || !send_all(&link, changes, error))
        return false;
    uh_link_leave(&link);

    g_autoptr(GByteArray) answer = g_byte_array_new();
    uh_span bytes;
    do {
        if (!uh_link_receive(&link, &bytes, error))
            return false;
        g_byte_array_append(answer, bytes.data, (guint)bytes.size);
    } while (bytes.size > 0 && answer->len <= UH_SETTINGS_BYTES_MAX);
    return (bytes.size == 0 && uh_take_settings(settings, (uh_span){answer->data, answer->len})) ||
           FAIL(error, "%s has sent something other than its settings", link.name);
}
