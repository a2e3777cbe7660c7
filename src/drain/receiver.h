/* Where a drain's zones go: to a trace, or to the monitor. The drain's thread only. */
#ifndef UH_DRAIN_RECEIVER_H
#define UH_DRAIN_RECEIVER_H

#include "writer/packer.h"

typedef struct uh_receiver_methods {
    /* As the functions of writer/writer.h. */
    void (*define)(void *self, const uh_record *record);
    void (*flush)(void *self);
    void (*finish)(void *self, struct uh_finish_record finish);
    void (*fail)(void *self, int error);
    int (*error)(const void *self);

    /* As those of writer/packer.h. */
    void *(*open)(void *self, uint32_t id, uint32_t unit_ns);
    void (*add_edges)(void *track, const uh_edge *edges, size_t count);
    void (*begin)(void *track, int64_t time, uint32_t site, uh_site_kind kind);
    void (*end)(void *track, int64_t time, bool unfinished);
    void (*note)(void *track, int64_t time, const uh_record *note);
    void (*flush_track)(void *track);
    void (*close)(void *track, int64_t time);
} uh_receiver_methods;

typedef struct uh_receiver {
    const uh_receiver_methods *methods;
    void *self;
    uh_writer *writer; /* if it has one; only a trace keeps single allocations */
} uh_receiver;

/* The receiver that writes a trace. */
uh_receiver uh_receiver_over(uh_writer *writer);

#endif
