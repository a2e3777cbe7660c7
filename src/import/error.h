/* How an import fails. Any thread may call these; the caller frees the error. */
#ifndef UH_IMPORT_ERROR_H
#define UH_IMPORT_ERROR_H

#include "writer/writer.h"

#include <glib.h>

/* Sets an error, and returns false so that the caller can do both in one statement. */
bool uh_import_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fails because a track would nest deeper than UH_MAX_DEPTH. */
bool uh_refuse_depth(GError **error);

/* These check something, and set the error if it is not so. */
bool uh_text_fits(size_t size, GError **error);
bool uh_writer_sound(const uh_writer *writer, GError **error);

#endif
