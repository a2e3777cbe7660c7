#include "server/answer.h"

#include "server/job.h"

enum {
    CHUNK_SIZE = 64 << 10,
    LARGEST_WHOLE = 4 << 20, /* a larger answer is streamed, and not cached */
};

/* An answer whose beginning is at hand. */
typedef struct stream {
    GString *head;
    uh_job *job;
} stream;

/* Browsers log every status from 400 up as an error, so a page that expects some may ask for 200.
 */
static uh_outcome refuse(uh_connection *connection, unsigned status, const char *reason)
{
    const char *soft = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "soft");
    return uh_reply_error(connection, g_strcmp0(soft, "1") == 0 ? MHD_HTTP_OK : status, reason);
}

static ssize_t next_chunk(void *context, uint64_t offset, char *out, size_t room)
{
    const stream *s = context;
    if (offset < s->head->len) {
        size_t size = MIN(room, s->head->len - offset);
        memcpy(out, s->head->str + offset, size);
        return (ssize_t)size;
    }
    ssize_t size = uh_job_read(s->job, out, room);
    if (size < 0)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    return size > 0 ? size : MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_stream(void *context)
{
    stream *s = context;
    uh_job_free(s->job);
    g_string_free(s->head, TRUE);
    g_free(s);
}

static uh_outcome send_stream(uh_connection *connection, const char *type, stream taken)
{
    stream *s = g_memdup2(&taken, sizeof taken);
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_SIZE, next_chunk, s, free_stream);
    if (!response)
        free_stream(s);
    return uh_reply(connection, MHD_HTTP_OK, type, response);
}

/* Reads until the answer ends or proves large. Returns what the last uh_job_read did. */
static ssize_t gather(uh_job *job, GString *body)
{
    char chunk[CHUNK_SIZE];
    ssize_t size = 1;
    while (body->len <= LARGEST_WHOLE && (size = uh_job_read(job, chunk, sizeof chunk)) > 0)
        g_string_append_len(body, chunk, size);
    return size;
}

/* Takes over the trace and the inquiry. */
static uh_outcome work_out(uh_connection *connection, uh_trace *trace, uh_inquiry *inquiry,
                           uh_cache *cache, int64_t version)
{
    g_autoptr(uh_job) job = uh_job_start(trace, inquiry, uh_connection_socket(connection));
    if (!job)
        return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                      "the server has run out of threads or descriptors");
    g_autoptr(GString) body = g_string_new(nullptr);
    ssize_t more = gather(job, body);
    if (more < 0)
        return MHD_NO;
    if (more > 0)
        return send_stream(connection, inquiry->type,
                           (stream){g_steal_pointer(&body), g_steal_pointer(&job)});
    if (uh_job_error(job))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, uh_job_error(job));
    if (uh_job_is_slow(job))
        uh_cache_put(cache, version, inquiry->key->str,
                     (uh_span){(const uint8_t *)body->str, body->len});
    return uh_reply_bytes(connection, MHD_HTTP_OK, inquiry->type, body->str, body->len);
}

static const uh_query *query_named(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const uh_query *const *query = uh_queries; *query; query++) {
        if (strcmp((*query)->name, name) == 0)
            return *query;
        g_ptr_array_add(names, (gpointer)(*query)->name);
    }
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    uh_set_unknown_name(error, "query", valid_name, names);
    return nullptr;
}

uh_outcome uh_send_answer(uh_connection *connection, const char *name, uh_subject *subject,
                          uh_cache *cache)
{
    g_autoptr(GError) error = nullptr;
    const uh_query *query = query_named(name, &error);
    g_autoptr(uh_inquiry) inquiry = query ? uh_inquiry_read(query, connection, &error) : nullptr;
    if (!inquiry)
        return refuse(connection, query ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_NOT_FOUND,
                      error->message);

    int64_t version;
    g_autoptr(uh_trace) trace = uh_subject_trace(subject, &version);
    if (!trace)
        return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "no program has connected yet");
    g_autoptr(GString) known = g_string_new(nullptr);
    if (uh_cache_get(cache, version, inquiry->key->str, known))
        return uh_reply_bytes(connection, MHD_HTTP_OK, inquiry->type, known->str, known->len);
    return work_out(connection, g_steal_pointer(&trace), g_steal_pointer(&inquiry), cache, version);
}
