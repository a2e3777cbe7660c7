/* Writes memtrace files of version 2 or 3, with backtraces as tightly packed as real ones. Times
 * are microseconds from the start. If memory runs out, the program aborts. */
#ifndef BENCH_MEMTRACE_PEN_H
#define BENCH_MEMTRACE_PEN_H

#include <stdint.h>
#include <stdio.h>

enum {
    MEMTRACE_SAMPLE_BYTES = 80000,
    MEMTRACE_MAX_FRAMES = 2, /* of a location */
};

/* Files and functions are numbers, from which names are made. */
typedef struct memtrace_frame {
    uint32_t file;
    uint32_t function;
    uint32_t line;
} memtrace_frame;

typedef struct memtrace_file {
    FILE *stream;
    uint16_t version;
    uint32_t locations; /* they count from 0 */
    size_t (*describe)(uint32_t location, memtrace_frame frames[]);

    uint64_t size; /* so far */
    uint64_t ids;  /* that domains have drawn */
} memtrace_file;

typedef struct memtrace_block {
    uint64_t words;
    uint64_t samples;
    bool is_major;
} memtrace_block;

/* Writes the first packet. */
void memtrace_begin(memtrace_file *file);

/* A pen writes one domain's events. The caller closes it. */
typedef struct memtrace_pen memtrace_pen;
memtrace_pen *memtrace_pen_new(memtrace_file *file, uint16_t domain);
void memtrace_pen_close(memtrace_pen *pen);

/* The stack has up to 255 locations, outermost first. Returns the block's id. */
uint64_t memtrace_allocate(memtrace_pen *pen, uint64_t time, memtrace_block block,
                           const uint32_t *stack, size_t depth);
void memtrace_promote(memtrace_pen *pen, uint64_t time, uint64_t id);
void memtrace_collect(memtrace_pen *pen, uint64_t time, uint64_t id);

#endif
