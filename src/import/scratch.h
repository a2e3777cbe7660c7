/* Temporary files that cannot be left behind. Any thread may call these. */
#ifndef UH_IMPORT_SCRATCH_H
#define UH_IMPORT_SCRATCH_H

#include <glib.h>

/* Opens a file for reading and writing in the temporary folder, with no name, so that it goes away
 * when the caller closes it. Returns -1 on error. */
int uh_scratch_file(GError **error);

/* Words the errno value that a scratch file gave, and returns false. */
bool uh_scratch_fail(GError **error, int code);

#endif
