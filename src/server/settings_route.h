/* The route that lists and changes the settings of a running program. */
#ifndef UH_SERVER_SETTINGS_ROUTE_H
#define UH_SERVER_SETTINGS_ROUTE_H

#include "server/reply.h"
#include "server/subject.h"

/* On the connection's thread. Only a POST may have arguments, which are the changes. */
uh_outcome uh_send_settings(uh_connection *connection, uh_subject *subject, bool is_post);

#endif
