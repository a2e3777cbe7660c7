/* The bytes of a file or pipe, gunzipped if need be.
 *
 * One thread at a time may use an input. Errors say what is wrong, but leave naming the file to the
 * caller. */
#ifndef UH_IMPORT_INPUT_H
#define UH_IMPORT_INPUT_H

#include "format/bytes.h"

#include <glib.h>

typedef struct uh_input uh_input;

/* Starts reading a descriptor, which stays the caller's and must outlive the input. */
uh_input *uh_input_open(int fd, GError **error);

/* NULL is allowed. */
void uh_input_close(uh_input *input);

/* The first bytes, at least 4096 if there are that many, without consuming them. */
uh_span uh_input_head(const uh_input *input);

/* Reads up to `size` bytes, fewer only at the end. Returns how many, or -1. */
gssize uh_input_read(uh_input *input, void *data, size_t size, GError **error);

/* Has the next read look again, for what has been added to the file since it came to the end. */
void uh_input_resume(uh_input *input);

/* Whether reading has come to the end of gzip data that stops short. */
bool uh_input_cut(const uh_input *input);

/* The share of the input that has been read, from 0 to 1, or -1 if its size is unknown. */
double uh_input_share(const uh_input *input);

#endif
