#include "server/subject.h"

#include "export/spelling.h"

#include <inttypes.h>

enum {
    MOMENT_US = 100000
};

struct uh_subject {
    char *name;
    pthread_mutex_t lock;
    pthread_cond_t updated;

    int64_t version;
    uh_trace *trace;
    bool live;
    char *ended;
    uh_tuner tuner;
};

uh_subject *uh_subject_new(const char *name)
{
    uh_subject *subject = g_new(uh_subject, 1);
    *subject = (uh_subject){g_strdup(name), PTHREAD_MUTEX_INITIALIZER, .live = true};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&subject->updated, &attributes);
    pthread_condattr_destroy(&attributes);
    return subject;
}

void uh_subject_free(uh_subject *subject)
{
    g_clear_pointer(&subject->trace, uh_trace_close);
    pthread_cond_destroy(&subject->updated);
    pthread_mutex_destroy(&subject->lock);
    g_free(subject->ended);
    g_free(subject->name);
    g_free(subject);
}

void uh_subject_update(uh_subject *subject, uh_trace *trace, bool live, const char *ended)
{
    pthread_mutex_lock(&subject->lock);
    if (trace) {
        g_clear_pointer(&subject->trace, uh_trace_close);
        subject->trace = trace;
    }
    subject->version++;
    subject->live = live;
    if (!live)
        subject->tuner = (uh_tuner){};
    g_free(subject->ended);
    subject->ended = g_strdup(ended);
    pthread_cond_broadcast(&subject->updated);
    pthread_mutex_unlock(&subject->lock);
}

void uh_subject_set_tuner(uh_subject *subject, uh_tuner tuner)
{
    subject->tuner = tuner;
}

uh_tuner uh_subject_tuner(uh_subject *subject)
{
    pthread_mutex_lock(&subject->lock);
    uh_tuner tuner = subject->tuner;
    pthread_mutex_unlock(&subject->lock);
    return tuner;
}

uh_trace *uh_subject_trace(uh_subject *subject, int64_t *version)
{
    pthread_mutex_lock(&subject->lock);
    uh_trace *trace = subject->trace ? uh_trace_copy(subject->trace) : nullptr;
    *version = subject->version;
    pthread_mutex_unlock(&subject->lock);
    return trace;
}

static void describe(const uh_subject *subject, GString *json)
{
    g_string_append_printf(json, "{\"version\": %" PRId64 ", \"name\": ", subject->version);
    uh_append_json_bytes(json, (uh_span){(const uint8_t *)subject->name, strlen(subject->name)});
    g_string_append_printf(json, ", \"duration_ns\": %" PRId64 ", \"live\": %s, \"ended\": ",
                           subject->trace ? subject->trace->duration_ns : 0,
                           subject->live ? "true" : "false");
    if (subject->ended)
        uh_append_json(json, subject->ended);
    else
        uh_append(json, "null");
    g_string_append_printf(json, ", \"tunable\": %s}", subject->tuner.exchange ? "true" : "false");
}

bool uh_subject_await(uh_subject *subject, int64_t *version, GString *json)
{
    gint64 until_us = g_get_monotonic_time() + MOMENT_US;
    struct timespec until = {until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000};
    pthread_mutex_lock(&subject->lock);
    if (subject->version == *version)
        pthread_cond_timedwait(&subject->updated, &subject->lock, &until);
    bool news = subject->version != *version;
    if (news)
        describe(subject, json);
    *version = subject->version;
    pthread_mutex_unlock(&subject->lock);
    return news;
}
