#include "cli/relay.h"

#include "cli/terminal.h"
#include "import/error.h"
#include "import/memtrace/memtrace.h"
#include "writer/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A temporary trace, and the input that it is made from. */
typedef struct copy {
    uh_input *input;
    int fd;
    uh_file_sink file;
    uh_writer *writer;
} copy;

typedef struct relay {
    int fd;
    off_t size; /* of that file, when last seen */
    copy copy;
    uh_memtrace *import;
} relay;

static bool start_copy(copy *c, uh_input *input, GError **error)
{
    *c = (copy){input, .fd = input ? uh_scratch_file(error) : -1};
    if (c->fd < 0)
        return false;
    c->writer = uh_writer_new(uh_file_sink_over(&c->file, c->fd), (uh_compressor){});
    return c->writer || uh_scratch_fail(error, ENOMEM);
}

static uh_trace *open_copy(const copy *c, GError **error)
{
    uh_trace *trace = uh_trace_open(fcntl(c->fd, F_DUPFD_CLOEXEC, 0), error);
    if (trace)
        trace->is_temporary = true;
    return trace;
}

static void close_copy(copy *c)
{
    uh_writer_free(c->writer);
    uh_input_close(c->input);
    if (c->fd >= 0)
        close(c->fd);
}

/* The format has no end. A packet that is unfinished is waited for even if no writer can be seen,
 * as when the file is being fetched piece by piece. */
static bool supply(void *context)
{
    relay *r = context;
    struct stat status;
    if (fstat(r->fd, &status) != 0 || status.st_size < r->size)
        return false;
    r->size = status.st_size;
    return uh_memtrace_catch_up(r->import) &&
           (uh_has_writer(r->fd) || (uh_memtrace_is_cut(r->import) && uh_is_fresh(r->fd)));
}

/* Only with all of the file at hand can the events of several domains be put in order. */
static uh_trace *conclude(void *context)
{
    const relay *r = context;
    lseek(r->fd, 0, SEEK_SET);
    copy whole;
    bool imported = start_copy(&whole, uh_input_open(r->fd, nullptr), nullptr) &&
                    uh_import(whole.input, whole.writer, &(uh_import_options){}, nullptr);
    uh_trace *trace = imported ? open_copy(&whole, nullptr) : nullptr;
    close_copy(&whole);
    return trace;
}

static void free_relay(void *context)
{
    relay *r = context;
    g_clear_pointer(&r->import, uh_memtrace_free);
    close_copy(&r->copy);
    close(r->fd);
    g_free(r);
}

bool uh_needs_relay(int fd, const uh_input *input)
{
    struct stat status;
    return uh_memtrace_recognises(uh_input_head(input)) && fstat(fd, &status) == 0 &&
           S_ISREG(status.st_mode) && (uh_has_writer(fd) || uh_is_fresh(fd));
}

uh_follower *uh_follow_relayed(int fd, uh_input *input, GError **error)
{
    relay *r = g_new0(relay, 1);
    r->fd = fd;
    uh_progress_title("importing");
    if (start_copy(&r->copy, input, error))
        r->import = uh_memtrace_begin(input, r->copy.writer,
                                      &(uh_import_options){.progress = uh_progress}, error);
    if (r->import)
        uh_memtrace_catch_up(r->import);
    uh_trace *trace =
        r->import && uh_writer_sound(r->copy.writer, error) ? open_copy(&r->copy, error) : nullptr;
    if (trace)
        return uh_follow_supplied(trace, (uh_supplier){supply, conclude, free_relay, r});
    free_relay(r);
    return nullptr;
}
