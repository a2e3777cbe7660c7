/* One connection to a listening program, as format/wire.h describes. It never keeps the program or
 * another peer waiting: when it falls behind, its trace gets a gap. The socket's worker only. */
#ifndef UH_RECORDER_PEER_H
#define UH_RECORDER_PEER_H

#include "format/wire.h"
#include "recorder/net.h"
#include "recorder/tap.h"

typedef enum uh_peer_state {
    UH_PEER_ABSENT,
    UH_PEER_STRANGER, /* it has yet to greet */
    UH_PEER_WELCOME,
    UH_PEER_LEAVING, /* once all is sent */
} uh_peer_state;

/* Zeroed, it is absent. */
typedef struct uh_peer {
    uh_peer_state state;
    uh_socket socket;
    const char *token; /* that it must know; empty for none */
    int64_t active_ns; /* when it came, or last took bytes, or had all of its trace so far */

    uint8_t heard[UH_WIRE_RECORD_MAX];
    size_t heard_size;

    uh_buffer unsent;
    size_t sent; /* of those bytes */
    bool shedding;
    uh_tap tap;
} uh_peer;

/* Takes over the socket. The token must outlive the peer. */
void uh_peer_admit(uh_peer *peer, uh_socket socket, const char *token);

/* Does what is due, and returns the nanoseconds until more may be. */
int64_t uh_peer_serve(uh_peer *peer);

/* Ends its trace. It is absent once that is sent, or it has been dropped. */
void uh_peer_dismiss(uh_peer *peer);
void uh_peer_drop(uh_peer *peer);

#endif
