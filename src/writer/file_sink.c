#include "writer/file_sink.h"

#include <errno.h>
#include <stdio.h>

enum {
    MAX_RESERVE = 64 << 20,
    RESERVE_SHARE = 16, /* of the free space at the start, so that a small disk is still usable */
};

bool uh_file_sink_is_intact(const uh_file_sink *file)
{
    uh_file_id id;
    return uh_file_identify(file->fd, &id) && id.device == file->id.device &&
           id.inode == file->id.inode;
}

static int append(void *context, uh_span bytes)
{
    const uh_file_sink *file = context;
    if (!uh_file_sink_is_intact(file))
        return EBADF;
    if (file->reserve > 0 && uh_file_free_bytes(file->fd) < file->reserve)
        return ENOSPC;
    return uh_file_write(file->fd, bytes);
}

uh_sink uh_file_sink_over(uh_file_sink *file, int fd)
{
    uint64_t share = uh_file_free_bytes(fd) / RESERVE_SHARE;
    *file = (uh_file_sink){.fd = fd, .reserve = share < MAX_RESERVE ? share : MAX_RESERVE};
    uh_file_identify(fd, &file->id);
    return (uh_sink){append, file};
}

bool uh_numbered_path(char *out, size_t size, const char *path, unsigned number)
{
    const char *ending = strrchr(path, '.');
    if (!ending || strpbrk(ending, "/\\"))
        ending = path + strlen(path);
    int length = number == 1
                     ? snprintf(out, size, "%s", path)
                     : snprintf(out, size, "%.*s-%u%s", (int)(ending - path), path, number, ending);
    return length >= 0 && (size_t)length < size;
}
