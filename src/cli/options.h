/* What the commands share in reading their arguments. */
#ifndef UH_CLI_OPTIONS_H
#define UH_CLI_OPTIONS_H

#include "cli/render.h"

typedef struct uh_usage {
    const char *command;
    const char *operands; /* as the help shows them */
    const char *summary;
    const GOptionEntry *options;
    bool operands_are_a_program; /* so options end at the first of them */
} uh_usage;

/* Sets the options, and returns the operands, which the caller frees. Prints the help and exits if
 * that is asked for. Text options are declared as file names, which GLib leaves as they are. */
char **uh_parse_arguments(const uh_usage *usage, char **arguments, GError **error);

/* Fails unless there is just one operand. */
bool uh_expect_one_trace(const uh_usage *usage, char **operands, GError **error);

/* The --format option, and the renderer that its value names, or that of text for NULL. */
GOptionEntry uh_format_option(char **value);
uh_renderer *uh_renderer_named(const char *name, GError **error);

#endif
