#include "recorder/own_file.h"

#include <errno.h>

int uh_own_file_create(uh_own_file *own, const char *path)
{
    int fd = -1;
    errno = EEXIST;
    for (unsigned number = 1; fd < 0 && errno == EEXIST; number++) {
        if (!uh_numbered_path(own->path, sizeof own->path, path, number))
            return ENAMETOOLONG;
        fd = uh_os_create_file(own->path);
    }
    if (fd < 0)
        return errno;
    own->sink = uh_file_sink_over(&own->file, fd);
    own->is_open = true;
    return 0;
}

void uh_own_file_close(uh_own_file *own)
{
    if (own->is_open && uh_file_sink_is_intact(&own->file))
        uh_os_close_file(own->file.fd);
    own->is_open = false;
}
