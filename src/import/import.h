/* Reading a file of any supported format, found by content, into a trace. */
#ifndef UH_IMPORT_IMPORT_H
#define UH_IMPORT_IMPORT_H

#include "import/input.h"
#include "import/scratch.h"
#include "writer/writer.h"

typedef struct uh_import_options {
    /* Leave out arguments, counter values and messages, for a query that does not read them. */
    bool zones_only;

    /* Told the share of the work that is done, from 0 to 1, or a negative number if the input's
     * size is unknown. Any thread may call it, one at a time. May be NULL. */
    void (*progress)(double done);
} uh_import_options;

/* Writes the whole input as a trace, and finishes the writer. Both stay the caller's. Errors say
 * what is wrong, but leave naming the file to the caller. */
bool uh_import(uh_input *input, uh_writer *writer, const uh_import_options *options,
               GError **error);

#endif
