/* The `unhitch` command: finds the subcommand and runs it. */
#include "cli/commands.h"
#include "cli/terminal.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>

static const uh_command *const commands[] = {
    &uh_command_record, &uh_command_attach,  &uh_command_top,    &uh_command_set,
    &uh_command_view,   &uh_command_convert, &uh_command_export, nullptr};

static void print_help(FILE *out)
{
    fputs("unhitch is a frame profiler that says why a frame was slow.\n\n"
          "Usage: unhitch COMMAND [OPTION...]\n\n",
          out);
    for (const uh_command *const *command = commands; *command; command++)
        fprintf(out, "  %-11s %s\n", (*command)->name, (*command)->summary);
    for (const uh_query *const *query = uh_queries; *query; query++)
        fprintf(out, "  %-11s %s\n", (*query)->name, (*query)->summary);
    fputs("\n`unhitch COMMAND --help` lists a command's options.\n", out);
}

static int run(char **arguments)
{
    const char *name = arguments[0];
    if (!name) {
        print_help(stderr);
        return UH_EXIT_BAD_INPUT;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", nullptr}, name)) {
        print_help(stdout);
        return UH_EXIT_FINE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("unhitch " UH_VERSION);
        return UH_EXIT_FINE;
    }

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const uh_command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return (*command)->run(arguments);
        g_ptr_array_add(names, (gpointer)(*command)->name);
    }
    for (const uh_query *const *query = uh_queries; *query; query++) {
        if (strcmp((*query)->name, name) == 0)
            return uh_ask(*query, arguments);
        g_ptr_array_add(names, (gpointer)(*query)->name);
    }
    GError *error = nullptr;
    uh_set_unknown_name(&error, "command", name, names);
    return uh_fail(error);
}

static void do_nothing(int)
{
}

int main(int argc, char **argv)
{
    /* Only for the characters in the help: figures read the same everywhere. */
    setlocale(LC_CTYPE, "C.UTF-8");

    /* A limit on file size should fail the write, like a full disk. A handler does that, and unlike
     * SIG_IGN is not handed down to a recorded program. */
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);

    int status = run(argv + (argc > 0));
    if (fflush(stdout) != 0 || ferror(stdout)) {
        uh_say("cannot write to standard output: %s", g_strerror(errno));
        return UH_EXIT_BAD_INPUT;
    }
    return status;
}
