/* Has the programs that this process starts load the interposer, which records their allocations.
 * For a process with one thread. */
#ifndef UH_COLLECT_INTERPOSER_H
#define UH_COLLECT_INTERPOSER_H

#include <glib.h>

/* Changes this process's environment. `mode` is what UH_MEMORY_VARIABLE is to hold. Fails if the
 * library is neither beside the command nor where it is installed. */
bool uh_interposer_arrange(const char *mode, GError **error);

/* What keeps a program from being interposed, as in "is linked statically"; or NULL. It is looked
 * for as a shell would. */
const char *uh_interposer_obstacle(const char *program);

#endif
