/* The trace that a command writes. It takes its name only when the command says so, and so a
 * failure or an interruption before then leaves no file behind, and spoils none. */
#ifndef UH_CLI_DESTINATION_H
#define UH_CLI_DESTINATION_H

#include "writer/file_sink.h"

#include <glib.h>
#include <limits.h>

/* It must not move while it is open. */
typedef struct uh_destination {
    const char *path;      /* borrowed */
    char target[PATH_MAX]; /* the file that it leads to, which is replaced rather than a link */
    bool replace;
    char *draft; /* the name that the file has until it is published, then NULL */
    uh_file_sink file;
    uh_compressor compressor;
    uh_writer *writer;
} uh_destination;

/* These two return 0 or an errno value. */

/* Fails if the path exists, unless `replace` is set. Only one may be open at a time. The caller
 * closes it in either case. */
int uh_destination_open(uh_destination *destination, const char *path, bool replace);

/* Gives the file its name. Writing may go on afterward. */
int uh_destination_publish(uh_destination *destination);

/* Words an errno value from those or from the writer. The caller frees the error. */
GError *uh_destination_error(const uh_destination *destination, int number);

/* Removes the file unless it was published. */
void uh_destination_close(uh_destination *destination);

#endif
