#include "writer/file_sink.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MAX_RESERVE = 64 << 20,
    RESERVE_SHARE = 16, /* of the free space at the start, so that a small disk is still usable */
};

/* Pipes and some file systems do not know, and get no reserve. */
static uint64_t free_bytes(int fd)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}

bool uh_file_sink_is_intact(const uh_file_sink *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

static int append(void *context, uh_span bytes)
{
    const uh_file_sink *file = context;
    if (!uh_file_sink_is_intact(file))
        return EBADF;
    if (file->reserve > 0 && free_bytes(file->fd) < file->reserve)
        return ENOSPC;
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = write(file->fd, bytes.data + done, bytes.size - done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

uh_sink uh_file_sink_over(uh_file_sink *file, int fd)
{
    uint64_t share = free_bytes(fd) / RESERVE_SHARE;
    struct stat status = {0};
    fstat(fd, &status);
    *file =
        (uh_file_sink){fd, share < MAX_RESERVE ? share : MAX_RESERVE, status.st_dev, status.st_ino};
    return (uh_sink){append, file};
}

bool uh_numbered_path(char *out, size_t size, const char *path, unsigned number)
{
    const char *ending = strrchr(path, '.');
    if (!ending || strchr(ending, '/'))
        ending = path + strlen(path);
    int length = number == 1
                     ? snprintf(out, size, "%s", path)
                     : snprintf(out, size, "%.*s-%u%s", (int)(ending - path), path, number, ending);
    return length >= 0 && (size_t)length < size;
}
