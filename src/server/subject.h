/* What a server shows: the latest state of a trace that may grow. One thread updates it, and any
 * may read it. */
#ifndef UH_SERVER_SUBJECT_H
#define UH_SERVER_SUBJECT_H

#include "query/tuning.h"

typedef struct uh_subject uh_subject;

/* It starts live, and without a trace. The name is copied. */
uh_subject *uh_subject_new(const char *name);
void uh_subject_free(uh_subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_subject, uh_subject_free)

/* Takes over a trace in place of the last one, which stays if this is NULL. `ended` says why the
 * trace is no longer live, or is NULL; it is copied. */
void uh_subject_update(uh_subject *subject, uh_trace *trace, bool live, const char *ended);

/* The way to the settings of the program that is shown, which is set before the subject is served
 * and must outlive it. It is zeroed once the subject is no longer live. */
void uh_subject_set_tuner(uh_subject *subject, uh_tuner tuner);
uh_tuner uh_subject_tuner(uh_subject *subject);

/* A copy of the trace for the caller to scan and close, with its version; or NULL if none yet. */
uh_trace *uh_subject_trace(uh_subject *subject, int64_t *version);

/* Waits a moment for a version later than `*version`. If one comes, sets that, appends the state as
 * a JSON object and returns true. Versions count from 0. */
bool uh_subject_await(uh_subject *subject, int64_t *version, GString *json);

#endif
