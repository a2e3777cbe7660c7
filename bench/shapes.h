/* What the frames of a made-up trace hold: a game, or one of the shapes that strain a profiler. */
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include "pen.h"

typedef struct stage {
    pen *pen; /* track 1 is the one with the frames */
    uint64_t random;
    uint32_t size;    /* how many names, levels or tracks, in the shapes that are about those */
    uint32_t pace;    /* percent of the usual time that work takes in the frame at hand */
    uint32_t site;    /* the first of the shape's own */
    uint32_t cursor;  /* for what a shape carries from frame to frame */
    uint32_t workers; /* the tracks after the first */
} stage;

typedef struct shape {
    const char *name;
    const char *timer; /* one with callers and callees that show the shape */
    int64_t frame_zones;
    int64_t period_ns;
    bool spanned;                 /* one zone holds all frames */
    void (*prepare)(stage *self); /* adds sites and tracks; may be NULL */
    void (*play)(stage *self);    /* fills a frame */
    void (*work)(stage *self);    /* a worker's part of a frame; may be NULL */
} shape;

/* NULL if there is none. */
const shape *shape_named(const char *name);

#endif
