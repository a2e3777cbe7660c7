#include "recorder/tap.h"

#include "recorder/labels.h"
#include "recorder/process.h"

/* Short, as the program's death is the drain's too; uncompressed, size gains blocks little. */
enum {
    TRACE_FLUSH_NS = 50000000
};

static uh_options hooks;

void uh_taps_configure(const uh_options *options)
{
    hooks = (uh_options){.compress = options->compress, .context = options->context};
}

static size_t compress(void *unused, uh_column_id column, uh_span bytes, uint8_t *out,
                       size_t capacity)
{
    (void)unused;
    (void)column;
    size_t size = hooks.compress(hooks.context, out, capacity, bytes.data, bytes.size);
    return size <= capacity ? size : 0;
}

bool uh_tap_open(uh_tap *tap, uh_receiver receiver, int64_t flush_ns, bool awaited)
{
    /* The trace starts before its first event. */
    tap->drain = uh_drain_new(receiver, (uh_drain_options){"program", flush_ns});
    if (!tap->drain)
        return false;
    if (!uh_process_seat(&tap->seat, awaited)) {
        uh_drain_finish(tap->drain, 0, NULL);
        tap->drain = NULL;
        return false;
    }
    uh_labels_tell(tap->drain);
    if (uh_drain_add(tap->drain, uh_process.ring, uh_process_origin(), tap->seat))
        return true;
    uh_tap_close(tap);
    return false;
}

bool uh_tap_open_trace(uh_tap *tap, uh_sink sink, bool awaited)
{
    uh_writer *writer =
        uh_writer_new(sink, (uh_compressor){hooks.compress ? compress : NULL, NULL});
    if (writer && uh_tap_open(tap, uh_receiver_over(writer), TRACE_FLUSH_NS, awaited)) {
        tap->writer = writer;
        return true;
    }
    uh_writer_free(writer);
    return false;
}

int uh_tap_close(uh_tap *tap)
{
    if (!tap->drain)
        return 0;
    int error = uh_drain_finish(tap->drain, 0, NULL);
    uh_process_unseat(tap->seat);
    uh_writer_free(tap->writer);
    *tap = (uh_tap){0};
    return error;
}
