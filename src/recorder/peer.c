#include "recorder/peer.h"

#include "drain/host.h"
#include "recorder/process.h"
#include "recorder/worker.h"

#include <errno.h>

enum {
    /* Unsent bytes at which zones are left out, until half are gone; and at which a peer goes. */
    BEHIND = 16 << 20,
    HOPELESS = 4 * BEHIND,

    TALKING_PATIENCE_S = 5, /* for a greeting; and without a trace, for all that follows */
    READING_PATIENCE_S = 30,
    SENDING_NS = 1000000,
};

void uh_peer_admit(uh_peer *peer, uh_socket socket, const char *token)
{
    *peer = (uh_peer){UH_PEER_STRANGER, socket, token, .active_ns = uh_monotonic_ns()};
}

void uh_peer_dismiss(uh_peer *peer)
{
    uh_tap_close(&peer->tap);
    if (peer->state != UH_PEER_ABSENT)
        peer->state = UH_PEER_LEAVING;
}

void uh_peer_drop(uh_peer *peer)
{
    if (peer->state == UH_PEER_ABSENT)
        return;
    if (peer->tap.writer)
        uh_writer_fail(peer->tap.writer, EPIPE);
    uh_tap_close(&peer->tap);
    uh_net_close(peer->socket);
    uh_buffer_free(&peer->unsent);
    peer->state = UH_PEER_ABSENT;
}

/* ---- What it is sent ---- */

static size_t backlog(const uh_peer *peer)
{
    return peer->unsent.size - peer->sent;
}

static int queue(void *context, uh_span bytes)
{
    uh_peer *peer = context;
    uh_put_bytes(&peer->unsent, bytes.data, bytes.size);
    return peer->unsent.failed ? ENOMEM : 0;
}

/* Returns false if the connection is broken. */
static bool send_some(uh_peer *peer)
{
    ptrdiff_t count =
        backlog(peer) > 0
            ? uh_net_send(peer->socket, (uh_span){peer->unsent.data + peer->sent, backlog(peer)})
            : 0;
    if (count < 0)
        return false;
    peer->sent += (size_t)count;
    if (count > 0 || (peer->tap.drain && backlog(peer) == 0))
        peer->active_ns = uh_monotonic_ns();
    if (peer->sent > 0 && peer->sent >= backlog(peer)) {
        memmove(peer->unsent.data, peer->unsent.data + peer->sent, backlog(peer));
        peer->unsent.size = backlog(peer);
        peer->sent = 0;
    }
    return true;
}

/* ---- What it says ---- */

/* It takes as long wherever the first difference is. */
static bool knows_token(const char *token, uh_span given)
{
    size_t size = strlen(token);
    size_t difference = size ^ given.size;
    for (size_t i = 0; i < size; i++)
        difference |= (uint8_t)token[i] ^ (i < given.size ? given.data[i] : 0U);
    return size == 0 || difference == 0;
}

static void refuse(uh_peer *peer, const char *reason)
{
    peer->unsent.size = 0;
    uh_put_greeting(&peer->unsent, false, reason);
    peer->state = UH_PEER_LEAVING;
}

static void answer_greeting(uh_peer *peer, const struct uh_greeting_record *greeting)
{
    if (!knows_token(peer->token, greeting->text)) {
        refuse(peer, greeting->text.size ? "the token is wrong" : "it needs a token");
        return;
    }
    peer->state = UH_PEER_WELCOME;
    uh_put_greeting(&peer->unsent, greeting->wants_trace, "");
    if (greeting->wants_trace && !uh_tap_open_trace(&peer->tap, (uh_sink){queue, peer}, false))
        refuse(peer, "too many peers are attached, or it has no memory for another");
}

static void obey(const struct uh_setting_record *setting)
{
    /* The time of a request is the program's, as the peer may be on another machine. */
    struct uh_setting_record record = *setting;
    if (record.kind == UH_SETTING_LOG_REQUEST)
        record.value = uh_monotonic_ns() / 1000;
    uh_process_change_setting(&record);
}

/* Takes the first record, if all of it has come. Returns false if the peer talks nonsense. */
static bool take_record(uh_peer *peer, bool *took)
{
    bool is_stranger = peer->state == UH_PEER_STRANGER;
    size_t magic = is_stranger ? (size_t)uh_min((int64_t)peer->heard_size, UH_WIRE_MAGIC_SIZE) : 0;
    if (memcmp(peer->heard, UH_WIRE_MAGIC, magic) != 0)
        return false;
    uh_cursor cursor = uh_cursor_over((uh_span){peer->heard + magic, peer->heard_size - magic});
    uh_record record;
    *took = uh_take_record(&cursor, &record);
    if (!*took)
        return peer->heard_size < sizeof peer->heard;
    if (is_stranger && record.kind != UH_RECORD_GREETING)
        return false;
    if (is_stranger)
        answer_greeting(peer, &record.greeting);
    else if (record.kind == UH_RECORD_SETTING)
        obey(&record.setting);
    peer->heard_size = (size_t)(cursor.end - cursor.at);
    memmove(peer->heard, cursor.at, peer->heard_size);
    return true;
}

/* One buffer at a time, so that a peer that never stops talking holds up nothing. */
static bool listen_to(uh_peer *peer)
{
    ptrdiff_t count = uh_net_receive(peer->socket, peer->heard + peer->heard_size,
                                     sizeof peer->heard - peer->heard_size);
    if (count == UH_SOCKET_ENDED && peer->state == UH_PEER_WELCOME) {
        if (!peer->tap.drain)
            uh_put_settings(&peer->unsent, &uh_process.ring->settings);
        uh_peer_dismiss(peer);
        return true;
    }
    if (count < 0)
        return false;
    peer->heard_size += (size_t)count;
    for (bool took = true; took && peer->state != UH_PEER_LEAVING;) {
        if (!take_record(peer, &took))
            return false;
    }
    return true;
}

/* ---- Serving it ---- */

static bool is_hopeless(const uh_peer *peer)
{
    int64_t patience_s =
        peer->tap.drain || backlog(peer) > 0 ? READING_PATIENCE_S : TALKING_PATIENCE_S;
    return uh_monotonic_ns() - peer->active_ns > patience_s * 1000000000 ||
           backlog(peer) > HOPELESS || (peer->tap.writer && uh_writer_error(peer->tap.writer));
}

int64_t uh_peer_serve(uh_peer *peer)
{
    if (peer->state == UH_PEER_ABSENT)
        return UH_WORKER_IDLE_NS;
    bool is_sound = peer->state == UH_PEER_LEAVING || listen_to(peer);
    int64_t due_ns = UH_WORKER_IDLE_NS;
    if (is_sound && peer->tap.drain) {
        peer->shedding = backlog(peer) > (peer->shedding ? BEHIND / 2 : BEHIND);
        uh_drain_shed(peer->tap.drain, peer->shedding);
        due_ns = uh_drain_poll(peer->tap.drain);
    }
    if (!is_sound || !send_some(peer) || is_hopeless(peer) ||
        (peer->state == UH_PEER_LEAVING && backlog(peer) == 0))
        uh_peer_drop(peer);
    else if (backlog(peer) > 0)
        due_ns = uh_min(due_ns, SENDING_NS);
    return due_ns;
}
