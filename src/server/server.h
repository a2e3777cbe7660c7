/* The viewer's HTTP server, which docs/server.md describes. One thread opens, starts and closes it.
 */
#ifndef UH_SERVER_SERVER_H
#define UH_SERVER_SERVER_H

#include "server/subject.h"

typedef struct uh_server uh_server;

/* Listens on a port of the loopback address, or with 0 on any. It starts no thread, so requests
 * wait until uh_server_start. */
uh_server *uh_server_open(uint16_t port, GError **error);

/* The listening socket, which stays the server's. */
int uh_server_socket(const uh_server *server);

/* The address of the page, which holds the token. The caller frees it. */
char *uh_server_url(const uh_server *server);

/* An address that leads to the page once, and only for this user, so that it may be shown where
 * others can read it, as on a command line. The caller frees it. */
char *uh_server_ticket(const uh_server *server);

/* Serves the subject, which must outlive the server, from threads of its own. */
bool uh_server_start(uh_server *server, uh_subject *subject, GError **error);

/* Cancels all requests, and returns once their threads have ended. */
void uh_server_close(uh_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_server, uh_server_close)

#endif
