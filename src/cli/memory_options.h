/* --memory and what goes with it. Once in a process, on its only thread. */
#ifndef UH_CLI_MEMORY_OPTIONS_H
#define UH_CLI_MEMORY_OPTIONS_H

#include <glib.h>

/* As the user wrote them; NULL if not given. */
typedef struct uh_memory_options {
    char *mode;
    char *interval;
} uh_memory_options;

/* Adds them to an array of GOptionEntry. */
void uh_add_memory_options(GArray *options, uh_memory_options *memory);

/* Checks them, and sets up this process's environment for `program`, which is NULL if that runs
 * already. Warns if its allocations cannot be recorded. */
bool uh_memory_options_apply(const uh_memory_options *memory, char **program, GError **error);

void uh_memory_options_clear(uh_memory_options *memory);

#endif
