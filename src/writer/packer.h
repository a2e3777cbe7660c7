/* A packer gathers one track's events into columns, and hands them to the writer block by block.
 *
 * Times count the packer's units from the trace's start. The caller keeps them from decreasing,
 * ends only zones that are open, and nests at most UH_MAX_DEPTH of them. Errors go to the writer.
 */
#ifndef UH_WRITER_PACKER_H
#define UH_WRITER_PACKER_H

#include "writer/writer.h"

/* The beginning or end of a zone. */
typedef struct uh_edge {
    int64_t time;
    uint32_t op; /* UH_OP_END, or uh_op_begin(site) */
} uh_edge;

typedef struct uh_packer uh_packer;

/* `unit_ns` is at most a second. Returns NULL, having failed the writer, if memory runs out. */
uh_packer *uh_packer_new(uh_writer *writer, uint32_t track, uint32_t unit_ns);

/* Adds edges of the program's ordinary zones. This is the fast way: batch them where speed counts.
 */
void uh_packer_add_edges(uh_packer *packer, const uh_edge *edges, size_t count);

/* Begins a zone at a site of any kind. */
void uh_packer_begin(uh_packer *packer, int64_t time, uint32_t site, uh_site_kind kind);

/* Ends the innermost zone. It is unfinished if `time` is only the last that is known of it. */
void uh_packer_end(uh_packer *packer, int64_t time, bool unfinished);

/* Adds a note to the innermost zone, or to the track if none is open. Its texts are copied. */
void uh_packer_note(uh_packer *packer, int64_t time, const uh_record *note);

/* Hands the writer the events so far as a short block, and gives back the memory that held them. */
void uh_packer_flush(uh_packer *packer);

/* Ends the track and frees the packer. Zones still open stay so, and last until `time`. */
void uh_packer_close(uh_packer *packer, int64_t time);

#endif
