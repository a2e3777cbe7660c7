#include "cli/source.h"

#include "cli/relay.h"
#include "cli/terminal.h"
#include "import/import.h"
#include "reader/rewrite.h"
#include "writer/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 4096,
    COPY_SIZE = 1 << 20
};

typedef struct source {
    int fd;
    uh_input *input; /* NULL if the descriptor is itself a trace that can be read in place */
} source;

static bool fail_with(int number, const char *what, GError **error)
{
    g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(number), "%s%s", what,
                g_strerror(number));
    return false;
}

static bool scratch_failed(int number, GError **error)
{
    g_clear_error(error);
    return fail_with(number, "cannot write a temporary file (TMPDIR says where): ", error);
}

static bool open_source(const char *path, source *s, GError **error)
{
    struct stat status;
    *s = (source){strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
                  nullptr};
    if (s->fd < 0 || fstat(s->fd, &status) != 0)
        return fail_with(errno, "", error);
    if (S_ISDIR(status.st_mode)) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_ISDIR,
                            "this is a folder, not a trace");
        return false;
    }
    uint8_t head[HEAD_SIZE];
    ssize_t size = S_ISREG(status.st_mode) ? pread(s->fd, head, sizeof head, 0) : 0;
    if (size > 0 && uh_trace_recognise((uh_span){head, (size_t)size}))
        return true;
    s->input = uh_input_open(s->fd, error);
    return s->input != nullptr;
}

static void close_source(source *s, const char *path, GError **error)
{
    g_prefix_error(error, "%s: ", strcmp(path, "-") == 0 ? "standard input" : path);
    if (s->input)
        uh_input_close(s->input);
    if (s->fd >= 0)
        close(s->fd);
}

static bool is_foreign(const source *s)
{
    return s->input && !uh_trace_recognise(uh_input_head(s->input));
}

static bool import(uh_input *input, uh_writer *writer, bool zones_only, GError **error)
{
    uh_progress_title("importing");
    return uh_import(input, writer, &(uh_import_options){zones_only, uh_progress}, error);
}

/* The file is read once and thrown away, so compressing it would only cost time. */
static bool import_to(uh_sink sink, uh_input *input, bool zones_only, GError **error)
{
    uh_writer *writer = uh_writer_new(sink, (uh_compressor){});
    if (!writer)
        return fail_with(ENOMEM, "", error);
    bool done = import(input, writer, zones_only, error);
    int number = uh_writer_error(writer);
    uh_writer_free(writer);
    return number ? scratch_failed(number, error) : done;
}

static bool copy_to(uh_sink sink, uh_input *input, GError **error)
{
    uh_progress_title("reading");
    g_autofree uint8_t *bytes = g_malloc(COPY_SIZE);
    gssize size;
    while ((size = uh_input_read(input, bytes, COPY_SIZE, error)) > 0) {
        int number = sink.write(sink.context, (uh_span){bytes, (size_t)size});
        if (number)
            return scratch_failed(number, error);
        uh_progress(-1);
    }
    return size == 0;
}

/* A descriptor that the reader can seek in, which the caller owns, or -1. */
static int take_trace_file(source *s, bool zones_only, GError **error)
{
    if (!s->input)
        return g_steal_fd(&s->fd);
    int fd = uh_scratch_file(error);
    if (fd < 0)
        return -1;
    uh_file_sink file;
    uh_sink sink = uh_file_sink_over(&file, fd);
    if (is_foreign(s) ? import_to(sink, s->input, zones_only, error)
                      : copy_to(sink, s->input, error))
        return fd;
    close(fd);
    return -1;
}

static void show_progress(void *, double done)
{
    uh_progress(done);
}

static uh_trace *open_trace(source *s, bool zones_only, GError **error)
{
    int fd = take_trace_file(s, zones_only, error);
    uh_trace *trace = fd >= 0 ? uh_trace_open(fd, error) : nullptr;
    uh_progress_title("reading");
    if (trace) {
        trace->watcher.progress = show_progress;
        trace->is_temporary = is_foreign(s);
    }
    return trace;
}

uh_trace *uh_source_open(const char *path, bool zones_only, GError **error)
{
    source s;
    uh_trace *trace = open_source(path, &s, error) ? open_trace(&s, zones_only, error) : nullptr;
    close_source(&s, path, error);
    return trace;
}

static uh_follower *follow(source *s, bool zones_only, GError **error)
{
    if (s->input && uh_needs_relay(s->fd, s->input))
        return uh_follow_relayed(g_steal_fd(&s->fd), g_steal_pointer(&s->input), error);
    uh_trace *trace = open_trace(s, zones_only, error);
    return trace ? uh_follow(trace) : nullptr;
}

uh_follower *uh_source_follow(const char *path, bool zones_only, GError **error)
{
    source s;
    uh_follower *follower = open_source(path, &s, error) ? follow(&s, zones_only, error) : nullptr;
    close_source(&s, path, error);
    return follower;
}

static bool copy(source *s, const uh_request *request, uh_writer *writer, GError **error)
{
    uh_window window = request->window;
    if (is_foreign(s) && window.from_ns == 0 && window.to_ns == UH_MAX_TIME && !request->threads)
        return import(s->input, writer, false, error);
    g_autoptr(uh_trace) trace = open_trace(s, false, error);
    g_autofree bool *tracks = trace ? uh_request_tracks(request, trace, error) : nullptr;
    if (!tracks)
        return false;
    for (guint id = 1; !request->threads && id < trace->tracks->len; id++)
        tracks[id] = true;
    int number = uh_rewrite(trace, window, tracks, writer);
    return number == 0 || fail_with(number, "", error);
}

bool uh_source_copy(const char *path, const uh_request *request, uh_writer *writer, GError **error)
{
    source s;
    bool done = open_source(path, &s, error) && copy(&s, request, writer, error);
    close_source(&s, path, error);
    return done;
}
