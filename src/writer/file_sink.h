/* A sink that appends to a file, and stops short of filling its disk. */
#ifndef UH_WRITER_FILE_SINK_H
#define UH_WRITER_FILE_SINK_H

#include "writer/file.h"
#include "writer/writer.h"

typedef struct uh_file_sink {
    int fd;
    uint64_t reserve; /* free bytes that are left to the profiled program */
    uh_file_id id;
} uh_file_sink;

/* Sets up `file`, which must outlive the sink. The descriptor stays the caller's. */
uh_sink uh_file_sink_over(uh_file_sink *file, int fd);

/* Whether the descriptor is still the same file. A program that closes all of its descriptors may
 * have got the number back for a file of its own, which must never be written to. */
bool uh_file_sink_is_intact(const uh_file_sink *file);

/* The name for a trace whose first choices are taken: number 1 is `path` itself, and number 2 of
 * "run.unhitch" is "run-2.unhitch". Returns false if it does not fit. */
bool uh_numbered_path(char *out, size_t size, const char *path, unsigned number);

#endif
