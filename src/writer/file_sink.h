/* A sink that appends to a file, and stops short of filling its disk. */
#ifndef UH_WRITER_FILE_SINK_H
#define UH_WRITER_FILE_SINK_H

#include "writer/writer.h"

typedef struct uh_file_sink {
    int fd;
    uint64_t reserve; /* free bytes that are left to the profiled program */
} uh_file_sink;

/* Sets up `file`, which must outlive the sink. The descriptor stays the caller's. */
uh_sink uh_file_sink_over(uh_file_sink *file, int fd);

#endif
