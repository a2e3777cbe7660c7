#include "server/server.h"

#include "server/answer.h"
#include "server/events.h"
#include "server/guard.h"
#include "server/page.h"
#include "server/settings_route.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

#define API "api/"

enum {
    MAX_CONNECTIONS = 128,
    STRANGERS_TIMEOUT_S = 10, /* for a connection that has not shown the token */
    CACHE_SIZE = 32 << 20,
};

struct uh_server {
    int socket; /* the daemon's, once there is one */
    uint16_t port;
    uh_secret token;
    uh_secret ticket;
    atomic_bool ticket_used; /* relaxed: it orders nothing */

    struct MHD_Daemon *daemon;
    uh_subject *subject;
    uh_cache *cache;
};

static bool listen_on(uh_server *server, uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int fd = server->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listening =
        fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, MAX_CONNECTIONS) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0;
    server->port = ntohs(address.sin_port);
    return listening;
}

uh_server *uh_server_open(uint16_t port, GError **error)
{
    g_autoptr(uh_server) server = g_new0(uh_server, 1);
    server->cache = uh_cache_new(CACHE_SIZE);
    if (listen_on(server, port) && uh_secret_make(&server->token) &&
        uh_secret_make(&server->ticket))
        return g_steal_pointer(&server);
    int number = errno;
    g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(number),
                "cannot serve on port %u: %s%s", port, g_strerror(number),
                port ? "; without --port, a free one is taken" : "");
    return nullptr;
}

int uh_server_socket(const uh_server *server)
{
    return server->socket;
}

char *uh_server_url(const uh_server *server)
{
    return g_strdup_printf("http://127.0.0.1:%u/%s/", server->port, server->token.text);
}

char *uh_server_ticket(const uh_server *server)
{
    return g_strdup_printf("http://127.0.0.1:%u/%s", server->port, server->ticket.text);
}

static uh_outcome lead_to_page(const uh_server *server, uh_connection *connection)
{
    g_autofree char *page = g_strdup_printf("/%s/", server->token.text);
    struct MHD_Response *response = MHD_create_response_from_buffer(0, "", MHD_RESPMEM_PERSISTENT);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_LOCATION, page);
    return uh_reply(connection, MHD_HTTP_SEE_OTHER, "text/plain", response);
}

static uh_outcome send_file(uh_connection *connection, const char *name)
{
    for (const uh_page_file *file = uh_page_files; file->name; file++) {
        if (!*name || strcmp(name, file->name) == 0)
            return uh_reply_bytes(connection, MHD_HTTP_OK, file->type, file->bytes, file->size);
    }
    return uh_reply_error(connection, MHD_HTTP_NOT_FOUND, "there is no such page");
}

static bool takes_ticket(uh_server *server, uh_connection *connection, const char *path)
{
    return uh_after_secret(path, &server->ticket) && uh_peer_is_user(connection) &&
           !atomic_exchange_explicit(&server->ticket_used, true, memory_order_relaxed);
}

static uh_outcome route(uh_server *server, uh_connection *connection, const char *path,
                        bool is_post)
{
    if (!uh_request_is_local(connection))
        return uh_reply_error(
            connection, MHD_HTTP_FORBIDDEN,
            "the request has a foreign Host or Origin; use 127.0.0.1 or localhost");
    const char *rest = uh_after_secret(path, &server->token);
    if (rest ? !*rest : takes_ticket(server, connection, path))
        return lead_to_page(server, connection);
    if (!rest || *rest++ != '/')
        return uh_reply_error(connection, MHD_HTTP_FORBIDDEN,
                              "the token is missing or wrong; use the URL that unhitch printed");

    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    if (strcmp(rest, API "settings") == 0)
        return uh_send_settings(connection, server->subject, is_post);
    if (strcmp(rest, API "events") == 0)
        return uh_send_events(connection, server->subject);
    if (g_str_has_prefix(rest, API))
        return uh_send_answer(connection, rest + strlen(API), server->subject, server->cache);
    return send_file(connection, rest);
}

/* It is called first with the headers alone. To reply then would close the connection. */
static uh_outcome on_request(void *server, uh_connection *connection, const char *path,
                             const char *method, const char *version [[maybe_unused]],
                             const char *body [[maybe_unused]],
                             size_t *body_size, /* NOLINT(readability-non-const-parameter) */
                             void **seen)
{
    bool is_post =
        strcmp(method, MHD_HTTP_METHOD_POST) == 0 && g_str_has_suffix(path, "/" API "settings");
    if (!is_post && strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        return uh_reply_error(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served here");
    if (*body_size > 0)
        return MHD_NO;
    if (*seen)
        return route(server, connection, path, is_post);
    *seen = server;
    return MHD_YES;
}

bool uh_server_start(uh_server *server, uh_subject *subject, GError **error)
{
    server->subject = subject;
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr,
        nullptr, on_request, server, MHD_OPTION_LISTEN_SOCKET, server->socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)STRANGERS_TIMEOUT_S, MHD_OPTION_END);
    if (!server->daemon)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot start the server: %s",
                    g_strerror(errno));
    return server->daemon != nullptr;
}

void uh_server_close(uh_server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    else if (server->socket >= 0)
        close(server->socket);
    uh_cache_free(server->cache);
    g_free(server);
}
