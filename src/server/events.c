#include "server/events.h"

enum {
    CHUNK_SIZE = 4096
};

typedef struct feed {
    uh_subject *subject;
    int socket;
    int64_t version; /* the last that was told of; a slow peer skips some */
    GString *unsent;
} feed;

static ssize_t next_chunk(void *context, uint64_t offset [[maybe_unused]], char *out, size_t room)
{
    feed *f = context;
    if (f->unsent->len == 0) {
        g_string_append(f->unsent, "data: ");
        while (!uh_subject_await(f->subject, &f->version, f->unsent)) {
            if (!uh_peer_stays(f->socket, -1))
                return MHD_CONTENT_READER_END_WITH_ERROR;
        }
        g_string_append(f->unsent, "\n\n");
    }
    gssize size = (gssize)MIN(room, f->unsent->len);
    memcpy(out, f->unsent->str, (size_t)size);
    g_string_erase(f->unsent, 0, size);
    return size;
}

static void free_feed(void *context)
{
    feed *f = context;
    g_string_free(f->unsent, TRUE);
    g_free(f);
}

uh_outcome uh_send_events(uh_connection *connection, uh_subject *subject)
{
    feed *f = g_new(feed, 1);
    *f = (feed){subject, uh_connection_socket(connection), -1, g_string_new(nullptr)};
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_SIZE, next_chunk, f, free_feed);
    if (!response)
        free_feed(f);
    return uh_reply(connection, MHD_HTTP_OK, "text/event-stream", response);
}
