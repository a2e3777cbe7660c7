/* The routes `api/QUERY`, one for each declared query. */
#ifndef UH_SERVER_ANSWER_H
#define UH_SERVER_ANSWER_H

#include "reader/cache.h"
#include "server/reply.h"
#include "server/subject.h"

/* Answers the query of that name, on the connection's thread. */
uh_outcome uh_send_answer(uh_connection *connection, const char *name, uh_subject *subject,
                          uh_cache *cache);

#endif
