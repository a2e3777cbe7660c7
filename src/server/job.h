/* A job answers an inquiry on a thread of its own, so that the connection's thread is free to see
 * the peer hang up. It makes its answer no faster than that is read. One thread may use a job. */
#ifndef UH_SERVER_JOB_H
#define UH_SERVER_JOB_H

#include "server/inquiry.h"

typedef struct uh_job uh_job;

/* Takes over the trace and the inquiry, also when it fails for want of a thread or a descriptor.
 * `socket` is the peer's, and is only watched. */
uh_job *uh_job_start(uh_trace *trace, uh_inquiry *inquiry, int socket);

/* Waits for more of the answer. Returns its size, 0 at the end, or -1 if the peer has gone. */
ssize_t uh_job_read(uh_job *job, void *out, size_t room);

/* Once the end is read: why there was no answer, or NULL. The text is the job's. */
const char *uh_job_error(const uh_job *job);

/* Whether it has taken long enough for a person to notice. */
bool uh_job_is_slow(const uh_job *job);

/* Cancels it if it is still at work, and waits for it to stop. */
void uh_job_free(uh_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_job, uh_job_free)

#endif
