#include "server/reply.h"

#include "export/spelling.h"

#include <errno.h>
#include <poll.h>

static const struct {
    const char *name;
    const char *value;
} security_headers[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
     "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

uh_outcome uh_reply(uh_connection *connection, unsigned status, const char *type,
                    struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    bool sound = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; sound && i < UH_COUNT(security_headers); i++)
        sound =
            MHD_add_response_header(response, security_headers[i].name, security_headers[i].value);
    uh_outcome outcome = sound ? MHD_queue_response(connection, status, response) : MHD_NO;
    MHD_destroy_response(response);
    return outcome;
}

uh_outcome uh_reply_bytes(uh_connection *connection, unsigned status, const char *type,
                          const void *bytes, size_t size)
{
    return uh_reply(connection, status, type,
                    MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY));
}

uh_outcome uh_reply_error(uh_connection *connection, unsigned status, const char *reason)
{
    g_autoptr(GString) body = g_string_new("{\"error\": ");
    uh_append_json_bytes(body, (uh_span){(const uint8_t *)reason, strlen(reason)});
    uh_append(body, "}\n");
    return uh_reply_bytes(connection, status, UH_JSON_TYPE, body->str, body->len);
}

int uh_connection_socket(uh_connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

bool uh_peer_stays(int socket, int fd)
{
    struct pollfd news[] = {{socket, POLLRDHUP, 0}, {fd, POLLIN, 0}};
    while (poll(news, UH_COUNT(news), fd < 0 ? 0 : -1) < 0) {
        if (errno != EINTR)
            return false;
    }
    return news[0].revents == 0;
}
