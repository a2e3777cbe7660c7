#include "collect/intercom.h"

#include "collect/link.h"

#include <poll.h>
#include <sys/socket.h>

typedef struct message {
    uint64_t serial;
    uh_span records;
    uint8_t room[UH_VARINT_MAX + UH_SETTINGS_BYTES_MAX];
} message;

/* Never waits, so that neither end can hold up the other. */
static bool say(int fd, uint64_t serial, uh_span records)
{
    uh_buffer bytes = {};
    uh_put_varint(&bytes, serial);
    uh_put_bytes(&bytes, records.data, records.size);
    bool is_sent = send(fd, bytes.data, bytes.size, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
    uh_buffer_free(&bytes);
    return is_sent;
}

static bool hear(int fd, message *heard)
{
    if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, UH_LINK_PATIENCE_S * 1000) <= 0)
        return false;
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the message is there */
    ssize_t size = recv(fd, heard->room, sizeof heard->room, 0);
    uh_cursor cursor = uh_cursor_over((uh_span){heard->room, (size_t)MAX(size, 0)});
    heard->serial = uh_take_varint(&cursor);
    heard->records = (uh_span){cursor.at, (size_t)(cursor.end - cursor.at)};
    return !cursor.failed;
}

bool uh_intercom_exchange(uh_intercom *intercom, uh_span changes, uh_settings *settings,
                          GError **error)
{
    g_autofree message *answer = g_new0(message, 1);
    pthread_mutex_lock(&intercom->lock);
    bool is_there = say(intercom->fd, ++intercom->serial, changes);
    /* Answers may be waiting that came too late for their questions. */
    while (is_there && answer->serial != intercom->serial)
        is_there = hear(intercom->fd, answer);
    pthread_mutex_unlock(&intercom->lock);
    if (is_there && uh_take_settings(settings, answer->records))
        return true;
    g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                        "the recording has ended, or does not answer");
    return false;
}

bool uh_intercom_answer(int fd, const GArray *guests)
{
    g_autofree message *question = g_new(message, 1);
    if (!hear(fd, question))
        return false;
    g_autofree uh_settings *merged = g_new0(uh_settings, 1);
    uh_buffer records = {};
    for (guint i = guests->len; i-- > 0; records.size = 0) {
        uh_settings *settings = &g_array_index(guests, uh_guest, i).ring->settings;
        uh_take_settings(settings, question->records);
        uh_put_settings(&records, settings);
        uh_take_settings(merged, uh_buffer_span(&records));
    }
    uh_put_settings(&records, merged);
    say(fd, question->serial, uh_buffer_span(&records));
    uh_buffer_free(&records);
    return true;
}
