#include "writer/file_sink.h"

#include <errno.h>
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

static int append(void *context, uh_span bytes)
{
    const uh_file_sink *file = context;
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
    *file = (uh_file_sink){fd, share < MAX_RESERVE ? share : MAX_RESERVE};
    return (uh_sink){append, file};
}
