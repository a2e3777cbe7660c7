/* The trace that a command writes. It takes its name only when the command says so, and so a
 * failure or an interruption before then leaves no file behind, and spoils none. */
#ifndef UH_CLI_DESTINATION_H
#define UH_CLI_DESTINATION_H

#include "writer/file_sink.h"

#include <glib.h>
#include <limits.h>

/* It must not move while it is open. */
typedef struct uh_destination {
    const char *path;      /* borrowed, or `target` once it has been numbered */
    char target[PATH_MAX]; /* the file that it leads to, which is replaced rather than a link */
    bool replace;
    bool numbered;
    char *draft; /* the name that the file has until it is published, then NULL */
    uh_file_sink file;
    uh_compressor compressor;
    uh_writer *writer;
} uh_destination;

/* These three return 0 or an errno value. */

/* Fails if the path exists, unless `replace` is set. Only one may be open at a time. The caller
 * closes it in either case. */
int uh_destination_open(uh_destination *destination, const char *path, bool replace);

/* The same, but if the path is taken when the file is published, its name gets a number. */
int uh_destination_open_numbered(uh_destination *destination, const char *path);

/* Gives the file its name, unless writing it has failed. Writing may go on afterward. */
int uh_destination_publish(uh_destination *destination);

/* Words an errno value from those or from the writer. The caller frees the error. */
GError *uh_destination_error(const uh_destination *destination, int number);

/* Removes the file unless it was published. */
void uh_destination_close(uh_destination *destination);

#endif
