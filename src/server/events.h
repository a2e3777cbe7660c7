/* The route `api/events`: server-sent events that tell of each new state of the subject. */
#ifndef UH_SERVER_EVENTS_H
#define UH_SERVER_EVENTS_H

#include "server/reply.h"
#include "server/subject.h"

/* On the connection's thread, which it keeps until the peer hangs up or the server stops. */
uh_outcome uh_send_events(uh_connection *connection, uh_subject *subject);

#endif
