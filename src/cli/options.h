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

enum {
    UH_MAX_PARAMETERS = 24
};

/* What a command that reads a trace was given. Zeroed, it is ready. */
typedef struct uh_given {
    char *path; /* of the trace */
    uh_request request;

    /* Its own: the texts that the request borrows. */
    char **values[UH_MAX_PARAMETERS];
} uh_given;

/* As uh_parse_arguments, with an option for each of the parameters, which end in NULL. The caller
 * clears `given` in either case. */
char **uh_parse_parameters(const uh_usage *usage, const uh_parameter *const *parameters,
                           char **arguments, uh_given *given, GError **error);

/* The same where the one operand is a trace. */
bool uh_parse_request(const uh_usage *usage, const uh_parameter *const *parameters,
                      char **arguments, uh_given *given, GError **error);

void uh_given_clear(uh_given *given);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(uh_given, uh_given_clear)

/* The option for a parameter, which sets `flag` if that is its type, and otherwise `values`. */
GOptionEntry uh_parameter_option(const uh_parameter *parameter, gboolean *flag, char ***values);

/* The --format option, and the renderer that its value names, or that of text for NULL. */
GOptionEntry uh_format_option(char **value);
uh_renderer *uh_renderer_named(const char *name, GError **error);

#endif
