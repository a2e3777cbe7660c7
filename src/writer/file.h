/* What a sink needs of an open file. Each OS has a file for it. On Windows a descriptor is a
 * handle, of which only 32 bits count. Any thread. */
#ifndef UH_WRITER_FILE_H
#define UH_WRITER_FILE_H

#include "format/bytes.h"

/* Tells a file from others that its descriptor may come to stand for. */
typedef struct uh_file_id {
    uint64_t device;
    uint64_t inode;
} uh_file_id;

/* Returns false if the descriptor is not open. */
bool uh_file_identify(int fd, uh_file_id *id);

/* The room that is left on the file's disk, or 0 for a pipe or a disk that does not say. */
uint64_t uh_file_free_bytes(int fd);

/* Writes all of the bytes. Returns 0 or an errno value. */
int uh_file_write(int fd, uh_span bytes);

#endif
