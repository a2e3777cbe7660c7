/* Telling who may be served. Any thread. */
#ifndef UH_SERVER_GUARD_H
#define UH_SERVER_GUARD_H

#include "server/reply.h"

enum {
    UH_SECRET_LENGTH = 32
};

/* 128 random bits, in hexadecimal. */
typedef struct uh_secret {
    char text[UH_SECRET_LENGTH + 1];
} uh_secret;

/* Returns false, with errno set, if the system has no randomness to give. */
bool uh_secret_make(uh_secret *secret);

/* What follows "/SECRET" in a path that starts so, or NULL. Its time tells nothing of the secret.
 */
const char *uh_after_secret(const char *path, const uh_secret *secret);

/* Whether a request names this machine as its host, and comes from no other origin. The port may be
 * any, as it differs when it is forwarded. */
bool uh_request_is_local(uh_connection *connection);

/* Whether the peer's socket is known to belong to the server's own user, or to root. */
bool uh_peer_is_user(uh_connection *connection);

#endif
