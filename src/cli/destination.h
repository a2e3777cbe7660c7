/* The trace that a command writes: a draft, and a writer that compresses into it. */
#ifndef UH_CLI_DESTINATION_H
#define UH_CLI_DESTINATION_H

#include "cli/draft.h"

/* It must not move while it is open. */
typedef struct uh_destination {
    uh_draft draft;
    uh_compressor compressor;
    uh_writer *writer;
} uh_destination;

/* These are as those of a draft, but a trace whose writer has failed is not published. */
int uh_destination_open(uh_destination *destination, const char *path, uh_clash clash);
int uh_destination_publish(uh_destination *destination);
void uh_destination_close(uh_destination *destination);

#endif
