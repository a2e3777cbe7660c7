/* The outlet of an export, which takes text from several threads and writes it in order, gzipped if
 * need be. After its first error it writes nothing more. */
#ifndef UH_EXPORT_OUTLET_H
#define UH_EXPORT_OUTLET_H

#include "reader/turnstile.h"
#include "writer/writer.h"

#include <glib.h>
#include <stdatomic.h>

/* A stretch of the output, which one thread writes while others go on. Zeroed, it is ready to be
 * claimed, as it is again once it is delivered. */
typedef struct uh_piece {
    GString *text;

    /* Its own. */
    size_t ticket;
    struct z_stream_s *deflater;
    uh_buffer deflated;
} uh_piece;

typedef struct uh_outlet {
    GString *text; /* what follows all pieces so far; for one thread at a time */
    bool is_terminal;

    /* Its own. */
    uh_sink sink;
    bool gzip;
    atomic_int error; /* relaxed: it orders nothing, and joining the threads shows the last */
    size_t tickets;
    uh_piece piece;
    uh_turnstile turnstile;
    bool started; /* these three are for gzip */
    uint64_t size;
    uint32_t checksum;
} uh_outlet;

/* The sink must outlive the outlet, which the caller clears. */
void uh_outlet_init(uh_outlet *outlet, uh_sink sink, bool gzip, bool is_terminal);
void uh_outlet_clear(uh_outlet *outlet);

/* Writes the outlet's text if there is much of it. Returns false if the outlet has failed. */
bool uh_outlet_spill(uh_outlet *outlet);

/* Ends the output, once all pieces are delivered. Returns 0 or an errno value. */
int uh_outlet_finish(uh_outlet *outlet);

/* Gives a piece the next place in the output, and the outlet's text to start with. */
void uh_piece_claim(uh_piece *piece, uh_outlet *outlet);

/* Writes a piece, after all before it. If this is not its `end`, the piece goes on. */
void uh_piece_deliver(uh_piece *piece, uh_outlet *outlet, bool end);

void uh_piece_free(uh_piece *piece);

#endif
