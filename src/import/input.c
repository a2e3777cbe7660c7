#include "import/input.h"

#include "import/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    HEAD_SIZE = 4096,
    /* zlib copies through its buffer only those reads that are under twice this size. */
    ZLIB_BUFFER_SIZE = 32 << 10,
};

struct uh_input {
    gzFile file;
    int64_t file_size; /* 0 for a pipe */
    bool cut;

    uint8_t head[HEAD_SIZE];
    size_t head_size;
    size_t head_consumed;
};

static gssize read_file(uh_input *input, void *data, size_t size, GError **error)
{
    size_t count = gzfread(data, 1, size, input->file);
    int read_errno = errno;
    int status;
    gzerror(input->file, &status);
    if (status == Z_ERRNO || status == Z_MEM_ERROR) {
        uh_import_fail(error, "cannot be read: %s", g_strerror(read_errno));
        return -1;
    }
    if (status != Z_OK && status != Z_BUF_ERROR) {
        uh_import_fail(error, "the gzip data is damaged");
        return -1;
    }
    input->cut |= status == Z_BUF_ERROR;
    return (gssize)count;
}

uh_input *uh_input_open(int fd, GError **error)
{
    struct stat status;
    int copy = fstat(fd, &status) == 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    gzFile file = gzdopen(copy, "rb");
    if (!file) {
        uh_import_fail(error, "cannot be read: %s", g_strerror(errno));
        if (copy >= 0)
            close(copy);
        return nullptr;
    }
    gzbuffer(file, ZLIB_BUFFER_SIZE);

    uh_input *input = g_new0(uh_input, 1);
    input->file = file;
    input->file_size = S_ISREG(status.st_mode) ? status.st_size : 0;
    gssize count = read_file(input, input->head, HEAD_SIZE, error);
    if (count < 0) {
        uh_input_close(input);
        return nullptr;
    }
    input->head_size = (size_t)count;
    return input;
}

void uh_input_close(uh_input *input)
{
    if (input)
        gzclose(input->file);
    g_free(input);
}

uh_span uh_input_head(const uh_input *input)
{
    return (uh_span){input->head, input->head_size};
}

gssize uh_input_read(uh_input *input, void *data, size_t size, GError **error)
{
    size_t from_head = MIN(size, input->head_size - input->head_consumed);
    memcpy(data, input->head + input->head_consumed, from_head);
    input->head_consumed += from_head;

    gssize count = read_file(input, (uint8_t *)data + from_head, size - from_head, error);
    return count < 0 ? -1 : count + (gssize)from_head;
}

void uh_input_resume(uh_input *input)
{
    gzclearerr(input->file);
    input->cut = false;
}

bool uh_input_cut(const uh_input *input)
{
    return input->cut;
}

double uh_input_share(const uh_input *input)
{
    if (input->file_size == 0)
        return -1;
    return MIN(1, (double)gzoffset(input->file) / (double)input->file_size);
}
