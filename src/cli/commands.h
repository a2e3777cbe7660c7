/* The commands. Each takes its arguments with its own name first, and returns the exit status. */
#ifndef UH_CLI_COMMANDS_H
#define UH_CLI_COMMANDS_H

#include "cli/render.h"

typedef struct uh_command {
    const char *name;
    const char *summary;
    int (*run)(char **arguments);
} uh_command;

extern const uh_command uh_command_record, uh_command_attach, uh_command_top, uh_command_set,
    uh_command_view, uh_command_convert, uh_command_export;

/* The command that any query is. */
int uh_ask(const uh_query *query, char **arguments);

/* Answers a query about the trace at a path and prints the report. */
int uh_print_report(const uh_query *query, const char *path, const uh_request *request,
                    uh_renderer *render);

/* Prints a report's warnings on standard error. NULL is allowed. */
void uh_say_warnings(const uh_report *report);

#endif
