/* A file that a command writes. It takes its name only when the command says so, and so a failure
 * or an interruption before then leaves no file behind, and spoils none. */
#ifndef UH_CLI_DRAFT_H
#define UH_CLI_DRAFT_H

#include "writer/file_sink.h"

#include <glib.h>
#include <limits.h>

/* What becomes of a draft whose path is taken. */
typedef enum uh_clash {
    UH_CLASH_FAIL,
    UH_CLASH_REPLACE,
    UH_CLASH_NUMBER, /* its name gets a number when it is published */
} uh_clash;

/* It must not move while it is open. */
typedef struct uh_draft {
    const char *path; /* borrowed, or `target` once it has been numbered */
    uh_sink sink;
    uh_file_sink file;

    /* Its own. */
    char target[PATH_MAX]; /* the file that the path leads to, which is replaced rather than a link
                            */
    uh_clash clash;
    char *name; /* that the file has until it is published, then NULL */
} uh_draft;

/* These two return 0 or an errno value. */

/* Only one may be open at a time. The caller closes it in either case. */
int uh_draft_open(uh_draft *draft, const char *path, uh_clash clash);

/* Gives the file its name. Writing may go on afterward. */
int uh_draft_publish(uh_draft *draft);

/* Words an errno value from those or from the sink. The caller frees the error. */
GError *uh_draft_error(const uh_draft *draft, int number);

/* Removes the file unless it was published. */
void uh_draft_close(uh_draft *draft);

#endif
