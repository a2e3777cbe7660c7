/* Writes a made-up trace through the packer, and keeps count of what it wrote. One thread. */
#ifndef BENCH_PEN_H
#define BENCH_PEN_H

#include "writer/file_sink.h"
#include "writer/packer.h"

#include <glib.h>

enum {
    PEN_UNIT_NS = 10, /* the step of its clock */
    PEN_BATCH = 1024,
};

typedef struct pen {
    int64_t now_ns;  /* the caller moves it, and never back on one track */
    int64_t zones;   /* so far */
    int64_t busy_ns; /* in zones without a parent, on all tracks together */

    /* Its own. */
    uh_file_sink file;
    uh_compressor compressor;
    uh_writer *writer;
    GArray *sites;
    GArray *tracks;
    struct pen_track *track;
    uh_edge edges[PEN_BATCH]; /* of that track, and not yet packed */
    size_t edge_count;
} pen;

/* The descriptor stays the caller's. */
pen *pen_new(int fd);

/* Ends the trace now, and frees the pen. Returns 0 or an errno value. */
int pen_finish(pen *self);

/* These return ids, which count up from 1. */
uint32_t pen_add_track(pen *self, const char *name);
uint32_t pen_add_site(pen *self, const char *name, uh_site_kind kind);

/* How many zones of this name there have been. */
int64_t pen_calls_of(const pen *self, const char *name);

/* Chooses the track that the calls below write on. */
void pen_move_to(pen *self, uint32_t track);

void pen_begin(pen *self, uint32_t site);
void pen_begin_frame(pen *self, uint32_t site, int64_t budget_ns);
void pen_end(pen *self);
void pen_note(pen *self, uh_record note);
void pen_message(pen *self, const char *text);

#endif
