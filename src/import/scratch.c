#include "import/scratch.h"

#include "import/error.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

bool uh_scratch_fail(GError **error, int code)
{
    return uh_import_fail(error,
                          "cannot use a temporary file in %s: %s; set TMPDIR to a folder with room",
                          g_get_tmp_dir(), g_strerror(code));
}

int uh_scratch_file(GError **error)
{
    /* GLib works the folder out once, under a lock that ThreadSanitizer cannot see. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "unhitch-XXXXXX", nullptr);
    pthread_mutex_unlock(&lock);

    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        uh_scratch_fail(error, errno);
    else
        unlink(path);
    return fd;
}
