/* The worker that writes a trace file. */
#include "recorder/outputs.h"
#include "recorder/own_file.h"
#include "recorder/tap.h"

#include <errno.h>

static struct {
    const char *wanted_path;
    bool waits;
    uh_own_file file;
    uh_tap tap;
} output;

void uh_file_configure(const char *path, bool waits)
{
    output.wanted_path = path;
    output.waits = waits;
    /* A forked child has its parent's. */
    output.tap = (uh_tap){0};
}

const char *uh_file_path(void)
{
    return uh_file_worker.running ? output.file.path : NULL;
}

static uh_result complain(uh_result result, const char *what, int error)
{
    return uh_worker_report(&uh_file_worker, result, "%s %s: %s", what, output.file.path,
                            strerror(error));
}

static uh_result begin(void)
{
    int error = uh_own_file_create(&output.file, output.wanted_path);
    if (error)
        return complain(UH_CANNOT_WRITE, "cannot create", error);
    if (uh_tap_open_trace(&output.tap, output.file.sink, output.waits))
        return UH_OK;
    uh_own_file_close(&output.file);
    return complain(UH_NO_RESOURCES, "cannot start recording to", ENOMEM);
}

static void end(void)
{
    int error = uh_tap_close(&output.tap);
    uh_own_file_close(&output.file);
    if (error)
        complain(UH_CANNOT_WRITE, "the recording has ended early, as it cannot write", error);
}

static int64_t step(void)
{
    if (output.tap.drain && uh_writer_error(output.tap.writer))
        end();
    return output.tap.drain ? uh_drain_poll(output.tap.drain) : UH_WORKER_IDLE_NS;
}

static void flush(void)
{
    if (output.tap.drain)
        uh_drain_flush(output.tap.drain);
}

uh_worker uh_file_worker = {.steps = {begin, step, flush, end}};
