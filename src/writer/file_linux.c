#include "writer/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool uh_file_identify(int fd, uh_file_id *id)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    *id = (uh_file_id){status.st_dev, status.st_ino};
    return true;
}

uint64_t uh_file_free_bytes(int fd)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}

int uh_file_write(int fd, uh_span bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = write(fd, bytes.data + done, bytes.size - done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}
