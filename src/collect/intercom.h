/* The line over which the process that has started a collector changes the settings of the
 * collector's programs. It is a pair of SOCK_SEQPACKET sockets. A question and its answer are each
 * a serial number and records of settings. */
#ifndef UH_COLLECT_INTERCOM_H
#define UH_COLLECT_INTERCOM_H

#include "collect/listener.h"

#include <pthread.h>

/* The asking end. */
typedef struct uh_intercom {
    int fd;
    pthread_mutex_t lock;
    uint64_t serial; /* of the last question */
} uh_intercom;

/* As uh_remote_exchange, for all processes that are being recorded. Any thread. */
bool uh_intercom_exchange(uh_intercom *intercom, uh_span changes, uh_settings *settings,
                          GError **error);

/* At the collector's end, once that is readable: answers for an array of uh_guest. Where they
 * differ the first has its say. Returns false if the other end is gone. */
bool uh_intercom_answer(int fd, const GArray *guests);

#endif
