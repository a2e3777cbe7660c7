/* Reading a trace whose bytes come in order and are not kept, as from a socket. It holds one block
 * at a time. Unlike a file, which is read around its damage, it ends at the first. One thread. */
#ifndef UH_READER_INFLOW_H
#define UH_READER_INFLOW_H

#include "reader/codec.h"

#include <glib.h>

/* Who is given the definitions, and the other blocks but for the index. They last for the call. */
typedef struct uh_inflow_taker {
    void (*define)(void *context, const uh_record *record);
    void (*add_block)(void *context, const uh_block *block, const uh_columns *columns);
    void *context;
} uh_inflow_taker;

/* With `taker` set and the rest zeroed, it is ready. */
typedef struct uh_inflow {
    uh_inflow_taker taker;
    uint64_t offset; /* up to which all has been taken */
    bool ended;      /* by an end block */

    /* Its own. */
    uh_buffer waiting;
    uh_loader loader;
} uh_inflow;

/* Takes the next bytes. Returns false if they are no part of a sound trace. */
bool uh_inflow_add(uh_inflow *inflow, uh_span bytes);

/* Whether the taker has had anything. */
static inline bool uh_inflow_has_begun(const uh_inflow *inflow)
{
    return inflow->offset > UH_FILE_HEADER_SIZE;
}

void uh_inflow_clear(uh_inflow *inflow);

#endif
