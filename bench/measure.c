/* Runs a command, and writes what it used to a file as JSON. The driver cannot ask the kernel
 * itself, because a process's peak memory starts at that of its parent, and Python's would hide a
 * small one.
 *
 *     bench-measure REPORT COMMAND... */
#include "clock.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double to_ns(struct timeval time)
{
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static int fail(const char *subject)
{
    perror(subject);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: bench-measure REPORT COMMAND...\n", stderr);
        return EXIT_FAILURE;
    }

    double start = wall_ns();
    pid_t child;
    int status;
    struct rusage used;
    errno = posix_spawnp(&child, argv[2], nullptr, nullptr, &argv[2], environ);
    if (errno != 0 || wait4(child, &status, 0, &used) < 0)
        return fail(argv[2]);
    double elapsed_ns = wall_ns() - start;

    FILE *report = fopen(argv[1], "w");
    if (!report)
        return fail(argv[1]);
    fprintf(report, "{\"wall_ns\": %.0f, \"cpu_ns\": %.0f, \"peak_bytes\": %ld}\n", elapsed_ns,
            to_ns(used.ru_utime) + to_ns(used.ru_stime), used.ru_maxrss * 1024);
    if (fclose(report) != 0)
        return fail(argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
