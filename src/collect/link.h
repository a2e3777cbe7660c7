/* The tools' end of a connection to a listening program, as format/wire.h describes. Nothing that
 * comes over it is trusted. One thread at a time may use a link. */
#ifndef UH_COLLECT_LINK_H
#define UH_COLLECT_LINK_H

#include "format/settings.h"

#include <glib.h>

enum {
    UH_LINK_PATIENCE_S = 5 /* for an answer that is due at once */
};

/* Where a program listens. Its texts are borrowed. */
typedef struct uh_remote {
    const char *address; /* as uh_address_parse reads it; the host may be a name */
    const char *token;   /* NULL for none */
} uh_remote;

typedef struct uh_link {
    int fd;     /* readable when uh_link_receive has news */
    char *name; /* "HOST:PORT" */
    uint8_t *room;
} uh_link;

/* Connects, and is welcomed. The caller closes the link in either case. */
bool uh_link_open(uh_link *link, const uh_remote *remote, bool wants_trace, GError **error);

void uh_link_close(uh_link *link);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(uh_link, uh_link_close)

/* Waits, with patience, for some bytes, which last until the next call. There are none once the
 * program has closed the connection. */
bool uh_link_receive(uh_link *link, uh_span *bytes, GError **error);

/* Asks the program to send its last. */
void uh_link_leave(const uh_link *link);

/* Sends a program records of settings, and adds all that it then has to `settings`. Any thread. */
bool uh_remote_exchange(const uh_remote *remote, uh_span changes, uh_settings *settings,
                        GError **error);

#endif
