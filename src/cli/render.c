#include "cli/render.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

constexpr int PIPE_SIZE = 1 << 20;

/* The stream keeps its error, which is reported when the command ends. */
static int print_bytes(void *stream, uh_span bytes)
{
    return fwrite(bytes.data, 1, bytes.size, stream) == bytes.size ? 0 : EIO;
}

static void print(uh_report_writer *writer, const uh_query *query, const uh_report *report,
                  int64_t top)
{
    /* In a pipe of the usual size, each piece would wait for its reader before the next is made. */
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE);
    uh_outlet outlet;
    uh_outlet_init(&outlet, (uh_sink){print_bytes, stdout}, false, isatty(STDOUT_FILENO));
    writer(query, report, top, &outlet);
    uh_outlet_finish(&outlet);
    uh_outlet_clear(&outlet);
}

void uh_render_json(const uh_query *query, const uh_report *report, int64_t top)
{
    print(uh_write_json, query, report, top);
}

void uh_render_csv(const uh_query *query, const uh_report *report, int64_t top)
{
    print(uh_write_csv, query, report, top);
}
