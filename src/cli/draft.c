#include "cli/draft.h"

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

GError *uh_draft_error(const uh_draft *draft, int number)
{
    const char *cause = g_strerror(number);
    if (number == EEXIST)
        cause = "it exists; --force replaces it";
    if (number == ESPIPE)
        cause = "a trace goes to a file, not to standard output";
    return g_error_new(G_FILE_ERROR, (gint)g_file_error_from_errno(number), "cannot write %s: %s",
                       draft->path, cause);
}

static int open_file(uh_draft *draft)
{
    struct stat status;
    if (draft->clash != UH_CLASH_NUMBER && stat(draft->path, &status) == 0) {
        /* A device or a pipe is written to, never replaced. */
        if (!S_ISREG(status.st_mode))
            return open(draft->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        errno = EEXIST;
        if (draft->clash == UH_CLASH_FAIL)
            return -1;
    }
    g_autofree char *folder = g_path_get_dirname(draft->target);
    g_autofree char *name = g_build_filename(folder, ".unhitch-XXXXXX", nullptr);
    int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
    if (fd >= 0) {
        remove_on_signal(name);
        draft->name = g_steal_pointer(&name);
    }
    return fd;
}

int uh_draft_open(uh_draft *draft, const char *path, uh_clash clash)
{
    *draft = (uh_draft){.path = path, .clash = clash, .file.fd = -1};
    if (strcmp(path, "-") == 0)
        return ESPIPE;
    if (clash == UH_CLASH_NUMBER || !realpath(path, draft->target))
        g_strlcpy(draft->target, path, sizeof draft->target);
    int fd = open_file(draft);
    if (fd < 0)
        return errno;
    draft->sink = uh_file_sink_over(&draft->file, fd);
    return 0;
}

/* A file may have appeared since the name was found free. Renaming without replacing would need no
 * claim, but not every file system can. */
static int claim_name(uh_draft *draft)
{
    const char *first_choice = draft->path;
    for (unsigned number = 2;; number++) {
        int fd = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            close(fd);
            return 0;
        }
        if (errno != EEXIST || draft->clash != UH_CLASH_NUMBER)
            return errno;
        if (!uh_numbered_path(draft->target, sizeof draft->target, first_choice, number))
            return ENAMETOOLONG;
        draft->path = draft->target;
    }
}

int uh_draft_publish(uh_draft *draft)
{
    if (!draft->name)
        return 0;
    int error = draft->clash == UH_CLASH_REPLACE ? 0 : claim_name(draft);
    if (error)
        return error;
    if (rename(draft->name, draft->target) != 0)
        return errno;
    g_clear_pointer(&draft->name, g_free);
    return 0;
}

void uh_draft_close(uh_draft *draft)
{
    if (draft->file.fd >= 0)
        close(draft->file.fd);
    if (draft->name)
        unlink(draft->name);
    g_free(draft->name);
}
