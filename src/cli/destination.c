#include "cli/destination.h"

#include "reader/codec.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char draft_to_remove[PATH_MAX];

static void remove_draft_and_die(int number)
{
    unlink(draft_to_remove);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signal(const char *draft)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP};
    g_strlcpy(draft_to_remove, draft, sizeof draft_to_remove);
    for (size_t i = 0; i < UH_COUNT(fatal); i++) {
        if (signal(fatal[i], remove_draft_and_die) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    }
}

GError *uh_destination_error(const uh_destination *destination, int number)
{
    const char *cause = g_strerror(number);
    if (number == EEXIST)
        cause = "it exists; --force replaces it";
    if (number == ESPIPE)
        cause = "a trace goes to a file, not to standard output";
    return g_error_new(G_FILE_ERROR, (gint)g_file_error_from_errno(number), "cannot write %s: %s",
                       destination->path, cause);
}

static int open_file(uh_destination *destination)
{
    struct stat status;
    if (!destination->numbered && stat(destination->path, &status) == 0) {
        /* A device or a pipe is written to, never replaced. */
        if (!S_ISREG(status.st_mode))
            return open(destination->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        errno = EEXIST;
        if (!destination->replace)
            return -1;
    }
    g_autofree char *folder = g_path_get_dirname(destination->target);
    g_autofree char *draft = g_build_filename(folder, ".unhitch-XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (fd >= 0) {
        remove_on_signal(draft);
        destination->draft = g_steal_pointer(&draft);
    }
    return fd;
}

static int open_writer(uh_destination *destination)
{
    int fd = open_file(destination);
    if (fd < 0)
        return errno;
    destination->compressor = uh_compressor_new();
    destination->writer =
        uh_writer_new(uh_file_sink_over(&destination->file, fd), destination->compressor);
    return destination->writer ? 0 : ENOMEM;
}

int uh_destination_open(uh_destination *destination, const char *path, bool replace)
{
    *destination = (uh_destination){.path = path, .replace = replace, .file.fd = -1};
    if (strcmp(path, "-") == 0)
        return ESPIPE;
    if (!realpath(path, destination->target))
        g_strlcpy(destination->target, path, sizeof destination->target);
    return open_writer(destination);
}

int uh_destination_open_numbered(uh_destination *destination, const char *path)
{
    *destination = (uh_destination){.path = path, .numbered = true, .file.fd = -1};
    g_strlcpy(destination->target, path, sizeof destination->target);
    return open_writer(destination);
}

/* A file may have appeared since the name was found free. Renaming without replacing would need no
 * claim, but not every file system can. */
static int claim_name(uh_destination *destination)
{
    const char *first_choice = destination->path;
    for (unsigned number = 2;; number++) {
        int fd = open(destination->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            close(fd);
            return 0;
        }
        if (errno != EEXIST || !destination->numbered)
            return errno;
        if (!uh_numbered_path(destination->target, sizeof destination->target, first_choice,
                              number))
            return ENAMETOOLONG;
        destination->path = destination->target;
    }
}

int uh_destination_publish(uh_destination *destination)
{
    int error = uh_writer_error(destination->writer);
    if (error || !destination->draft)
        return error;
    error = destination->replace ? 0 : claim_name(destination);
    if (error)
        return error;
    if (rename(destination->draft, destination->target) != 0)
        return errno;
    g_clear_pointer(&destination->draft, g_free);
    return 0;
}

void uh_destination_close(uh_destination *destination)
{
    uh_writer_free(destination->writer);
    uh_compressor_free(destination->compressor);
    if (destination->file.fd >= 0)
        close(destination->file.fd);
    if (destination->draft)
        unlink(destination->draft);
    g_free(destination->draft);
}
