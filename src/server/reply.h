/* Replying to a request, on its connection's thread. Every reply carries the security headers. */
#ifndef UH_SERVER_REPLY_H
#define UH_SERVER_REPLY_H

#include <glib.h>
#include <microhttpd.h>

#define UH_JSON_TYPE "application/json"

typedef struct MHD_Connection uh_connection;

/* Whether the connection may go on. */
typedef enum MHD_Result uh_outcome;

/* Takes over the response, which may be NULL for want of memory. */
uh_outcome uh_reply(uh_connection *connection, unsigned status, const char *type,
                    struct MHD_Response *response);

/* Sends a copy of the bytes. */
uh_outcome uh_reply_bytes(uh_connection *connection, unsigned status, const char *type,
                          const void *bytes, size_t size);

/* Sends {"error": reason}. The reason need not be valid UTF-8. */
uh_outcome uh_reply_error(uh_connection *connection, unsigned status, const char *reason);

/* It stays the connection's. */
int uh_connection_socket(uh_connection *connection);

/* Waits until `fd` can be read, and returns true; or until the peer hangs up or the server stops.
 * With an `fd` of -1 it does not wait, and says whether the peer is still there. */
bool uh_peer_stays(int socket, int fd);

#endif
