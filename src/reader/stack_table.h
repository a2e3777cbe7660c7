/* All stacks of a trace as one tree, in which inlined functions and zones are frames like any
 * other. Read-only once loaded, so any thread may use it. */
#ifndef UH_READER_STACK_TABLE_H
#define UH_READER_STACK_TABLE_H

#include "reader/trace.h"

/* A stack: that of its parent, which has a lower number, with one more frame. */
typedef struct uh_stack {
    uint32_t parent;
    uint32_t frame;
} uh_stack;

/* Each id in it is one that exists, and 0 if the true one is unknown. */
typedef struct uh_origin {
    uint32_t heap;
    uint32_t track;
    uint32_t stack;
    uint32_t zones; /* a stack too */
} uh_origin;

/* Entry 0 of each array stands for none, or for one whose definition is lost. */
typedef struct uh_stack_table {
    GArray *frames;      /* uh_source_site, named by their functions; no two are alike */
    GArray *stacks;      /* uh_stack */
    GArray *origins;     /* uh_origin, by id */
    GStringChunk *texts; /* of the frames; equal texts are the same pointer */
} uh_stack_table;

/* The caller frees it. */
uh_stack_table uh_stack_table_load(uh_trace *trace);
void uh_stack_table_free(uh_stack_table *table);

static inline const uh_source_site *uh_stack_frame_at(const uh_stack_table *table, size_t number)
{
    return &g_array_index(table->frames, uh_source_site, number);
}

static inline uh_stack uh_stack_at(const uh_stack_table *table, size_t number)
{
    return g_array_index(table->stacks, uh_stack, number);
}

static inline uh_origin *uh_origin_at(const uh_stack_table *table, size_t id)
{
    return &g_array_index(table->origins, uh_origin, id);
}

#endif
