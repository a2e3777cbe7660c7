/* A file that the recorder writes in a program, which never replaces another. One thread at a time.
 */
#ifndef UH_RECORDER_OWN_FILE_H
#define UH_RECORDER_OWN_FILE_H

#include "recorder/os.h"
#include "writer/file_sink.h"

typedef struct uh_own_file {
    char path[UH_PATH_SIZE];
    bool is_open;
    uh_file_sink file;
    uh_sink sink;
} uh_own_file;

/* Creates the file, with a number in its name if that is taken. Returns 0 or an errno value. */
int uh_own_file_create(uh_own_file *own, const char *path);

/* Does nothing to a file that is not open, or that the program has closed. */
void uh_own_file_close(uh_own_file *own);

#endif
