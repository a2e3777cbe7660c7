/* How an import fails. Any thread may call these; the caller frees the error. */
#ifndef UH_IMPORT_ERROR_H
#define UH_IMPORT_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets an error, and returns false so that the caller can do both in one statement. */
bool uh_import_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
