/* The stacks of a trace: gives each distinct one an id, and writes it once. Its memory follows
 * their number. One thread at a time. With `writer` set and the rest zeroed, it is ready.
 *
 * Errors go to the writer, and ids are then 0. With no writer, records gather until the caller
 * moves them to stacks that have one, and an error marks them as failed. */
#ifndef UH_WRITER_STACKS_H
#define UH_WRITER_STACKS_H

#include "format/table.h"
#include "writer/writer.h"

typedef struct uh_stacks {
    uh_writer *writer;
    uint32_t *chain; /* by a node: the location or site of the next, if that is its child */
    size_t chain_capacity;
    uh_table branches;   /* the other nodes, by parent, and location or site */
    uh_table origin_ids; /* by the hash of a record */
    uint32_t locations;
    uint32_t nodes;
    uint32_t origins;
    uh_buffer records; /* that are in no block yet */

    /* The latest nodes, each the child of the last, which have no record until an origin follows.
     */
    struct uh_node_record eldest; /* whose id is 0 if there are none */
    uh_buffer descendants;
} uh_stacks;

/* An id for a place in the code, whose frames may be added at any later time. */
uint32_t uh_stacks_new_location(uh_stacks *stacks);
void uh_stacks_add_frame(uh_stacks *stacks, struct uh_frame_record frame);

/* The same for code at an offset in the frame's module, by which it goes if it has no function. */
void uh_stacks_add_code(uh_stacks *stacks, struct uh_frame_record frame, uint64_t offset);

/* The node for a call, or a zone, inside `parent`, which is 0 for the outermost. */
uint32_t uh_stacks_call(uh_stacks *stacks, uint32_t parent, uint32_t location);
uint32_t uh_stacks_zone(uh_stacks *stacks, uint32_t parent, uint32_t site);

/* The id of an origin like this one, whose own `id` is ignored. */
uint32_t uh_stacks_origin(uh_stacks *stacks, struct uh_origin_record origin);

/* The same, faster, for a caller that itself knows which origins are new. */
uint32_t uh_stacks_new_origin(uh_stacks *stacks, struct uh_origin_record origin);

/* Hands the writer all that is new. */
void uh_stacks_flush(uh_stacks *stacks);

/* Flushes, and frees the memory. */
void uh_stacks_close(uh_stacks *stacks);

#endif
