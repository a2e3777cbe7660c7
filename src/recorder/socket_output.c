/* The worker that listens for peers, and serves them. */
#include "drain/host.h"
#include "recorder/outputs.h"
#include "recorder/peer.h"

#include <stdio.h>

enum {
    PEERS = 16,
    FAREWELL_NS = 2000000000, /* for which the end of the program waits for slow peers */
};

static struct {
    const char *address;
    const char *wanted_token;
    char token[UH_TOKEN_MAX + 1];
    bool postponed; /* listening is, until the first step */
    uh_socket listener;
    uh_peer peers[PEERS];
    atomic_int port;
    atomic_int attached;
} output;

void uh_socket_configure(const char *address, const char *token)
{
    output.address = address;
    output.wanted_token = token ? token : "";
    /* A forked child has its parent's. */
    memset(output.peers, 0, sizeof output.peers);
    output.attached = 0;
}

int uh_socket_port(void)
{
    return uh_socket_worker.running ? output.port : 0;
}

int uh_socket_peers(void)
{
    return uh_socket_worker.running ? output.attached : 0;
}

static uh_result complain(uh_result result, const char *why)
{
    return uh_worker_report(&uh_socket_worker, result, "cannot listen at %s: %s", output.address,
                            why);
}

static uh_result start_listening(void)
{
    if (snprintf(output.token, sizeof output.token, "%s", output.wanted_token) > UH_TOKEN_MAX)
        return complain(UH_TOKEN_NEEDED, "the token is longer than 255 bytes");
    uh_address address;
    uh_result result = UH_BAD_ADDRESS;
    bool parsed = uh_address_parse(output.address, &address);
    bool any_port = parsed && address.port == 0;
    if (parsed)
        result = uh_net_listen(address.host, &address.port, *output.token, &output.listener);
    if (result != UH_OK)
        return complain(result,
                        result == UH_CANNOT_LISTEN ? uh_net_trouble() : uh_result_text(result));
    output.port = address.port;
    if (uh_socket_worker.from_environment && any_port)
        uh_worker_report(&uh_socket_worker, UH_OK, "listening on port %d", address.port);
    return UH_OK;
}

static uh_result begin(void)
{
    output.listener = UH_NO_SOCKET;
    output.port = 0;
    output.postponed = uh_os_is_loading();
    return output.postponed ? UH_OK : start_listening();
}

/* Strangers cannot keep others out: the one that has said nothing for longest makes room. */
static uh_peer *make_room(void)
{
    uh_peer *oldest = NULL;
    for (uh_peer *peer = output.peers; peer < output.peers + PEERS; peer++) {
        if (peer->state == UH_PEER_ABSENT)
            return peer;
        if (peer->state == UH_PEER_STRANGER && (!oldest || peer->active_ns < oldest->active_ns))
            oldest = peer;
    }
    if (oldest)
        uh_peer_drop(oldest);
    return oldest;
}

/* Returns the nanoseconds until more is due, and counts those that are left. */
static int64_t serve_all(int *present)
{
    int64_t due_ns = UH_WORKER_IDLE_NS;
    int attached = 0;
    *present = 0;
    for (uh_peer *peer = output.peers; peer < output.peers + PEERS; peer++) {
        due_ns = uh_min(due_ns, uh_peer_serve(peer));
        attached += peer->tap.drain != NULL;
        *present += peer->state != UH_PEER_ABSENT;
    }
    output.attached = attached;
    return due_ns;
}

static int64_t step(void)
{
    if (output.postponed)
        start_listening();
    output.postponed = false;
    for (int taken = 0; output.listener != UH_NO_SOCKET && taken < PEERS / 2; taken++) {
        uh_socket socket = uh_net_accept(output.listener);
        if (socket == UH_NO_SOCKET)
            break;
        uh_peer *peer = make_room();
        if (peer)
            uh_peer_admit(peer, socket, output.token);
        else
            uh_net_close(socket);
    }
    return serve_all(&(int){0});
}

static void flush(void)
{
    for (uh_peer *peer = output.peers; peer < output.peers + PEERS; peer++) {
        if (peer->tap.drain)
            uh_drain_flush(peer->tap.drain);
    }
}

static void end(void)
{
    if (output.listener != UH_NO_SOCKET)
        uh_net_close(output.listener);
    for (size_t i = 0; i < PEERS; i++)
        uh_peer_dismiss(&output.peers[i]);
    int64_t deadline_ns = uh_monotonic_ns() + FAREWELL_NS;
    int present;
    for (int64_t due_ns = serve_all(&present); present > 0 && uh_monotonic_ns() < deadline_ns;
         due_ns = serve_all(&present))
        uh_os_sleep(due_ns);
    for (size_t i = 0; i < PEERS; i++)
        uh_peer_drop(&output.peers[i]);
}

uh_worker uh_socket_worker = {.steps = {begin, step, flush, end}};
