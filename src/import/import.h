/* Reading a file of any supported format, found by content, into a trace. */
#ifndef UH_IMPORT_IMPORT_H
#define UH_IMPORT_IMPORT_H

#include "writer/writer.h"

#include <glib.h>

typedef struct uh_import_options {
    /* Leave out arguments, counter values and messages, for a query that does not read them. */
    bool zones_only;

    /* Told the share of the work that is done, from 0 to 1, or a negative number if the input's
     * size is unknown. Any thread may call it. May be NULL. */
    void (*progress)(double done);
} uh_import_options;

/* The bytes of a file or pipe, gunzipped if need be. */
typedef struct uh_input uh_input;

/* Starts reading a descriptor, which stays the caller's and must outlive the input. Errors, here
 * and below, say what is wrong but leave naming the file to the caller. */
uh_input *uh_input_open(int fd, GError **error);
void uh_input_close(uh_input *input);

/* The first bytes, at least 4096 if there are that many, without consuming them. */
uh_span uh_input_head(const uh_input *input);

/* Reads up to `size` bytes, fewer only at the end. Returns how many, or -1. */
gssize uh_input_read(uh_input *input, void *data, size_t size, GError **error);

/* Writes the whole input as a trace, and finishes the writer. */
bool uh_import(uh_input *input, uh_writer *writer, const uh_import_options *options,
               GError **error);

/* Opens a file for reading and writing in the temporary folder, with no name, so that it goes away
 * when the caller closes it. Returns -1 on error. */
int uh_scratch_file(GError **error);

#endif
