#include "import/chrome/stream.h"

#include "import/chrome/envelope.h"
#include "import/error.h"

#include <inttypes.h>

enum {
    MAX_EVENT_MIB = 32,
    MAX_EVENT_SIZE = MAX_EVENT_MIB << 20,
};

struct uh_stream {
    uh_envelope envelope;
    uh_chrome_totals totals;

    /* Text that starts between two events and has not been scanned to any avail. */
    GString *pending;
    uint64_t pending_offset;
    size_t retry_size; /* it doubles, so that a huge event is not scanned once for every chunk */

    /* The first malformed JSON. It is only a cut if no event can end after it: a crash can leave
     * zeroes or half a word at the end of a file. */
    const char *problem;
    uint64_t problem_offset;
};

uh_stream *uh_stream_new(void)
{
    uh_stream *stream = g_new0(uh_stream, 1);
    stream->totals.extent = UH_NO_EXTENT;
    stream->pending = g_string_new(nullptr);
    return stream;
}

void uh_stream_free(uh_stream *stream)
{
    g_string_free(stream->pending, true);
    g_free(stream);
}

static bool report_problem(const uh_stream *stream, GError **error)
{
    bool is_trace = stream->envelope.wrapped || stream->totals.events > 0;
    return uh_import_fail(error, "%sbad JSON at byte %" PRIu64 ": %s",
                          is_trace ? "" : "not a trace, or ", stream->problem_offset,
                          stream->problem);
}

static bool follow_problem(const uh_stream *stream, uh_span text, GError **error)
{
    return !memchr(text.data, '}', text.size) || report_problem(stream, error);
}

static void add_pending(uh_stream *stream, uh_span text, uint64_t end_offset)
{
    g_string_append_len(stream->pending, (const char *)text.data, (gssize)text.size);
    stream->pending_offset = end_offset - stream->pending->len;
}

/* Commits a scan, and deals with the text that it left. Nothing may be pending. */
static bool accept_scan(uh_stream *stream, uh_translator *translator, uh_chunk chunk, uh_scan scan,
                        GError **error)
{
    if (!uh_translator_commit(translator, &stream->totals, error))
        return false;

    uh_span rest = {chunk.data + scan.at, chunk.size - scan.at};
    if (scan.outcome == UH_SCAN_CLOSED) {
        uh_envelope_leave_events(&stream->envelope);
        return uh_envelope_feed(&stream->envelope, &rest, error);
    }
    if (scan.outcome == UH_SCAN_MALFORMED) {
        stream->problem = scan.problem;
        stream->problem_offset = chunk.offset + scan.at;
        return follow_problem(stream, rest, error);
    }
    if (rest.size > MAX_EVENT_SIZE)
        return uh_import_fail(error, "the event at byte %" PRIu64 " is over the limit of %d MiB",
                              chunk.offset + scan.at, MAX_EVENT_MIB);
    add_pending(stream, rest, chunk.offset + chunk.size);
    stream->retry_size = MIN(2 * rest.size, MAX_EVENT_SIZE + 1);
    return true;
}

static bool scan_pending(uh_stream *stream, uh_translator *translator, GError **error)
{
    g_autoptr(GString) text = stream->pending;
    stream->pending = g_string_new(nullptr);
    size_t size = text->len;
    g_string_set_size(text, size + UH_JSON_PADDING);
    uh_chunk chunk = {(uint8_t *)text->str, size, stream->pending_offset};
    return accept_scan(stream, translator, chunk, uh_translator_scan(translator, chunk), error);
}

bool uh_stream_take(uh_stream *stream, uh_translator *translator, uh_chunk chunk,
                    const uh_scan *ahead, GError **error)
{
    bool between_events = stream->envelope.place == UH_ENVELOPE_EVENTS &&
                          stream->pending->len == 0 && !stream->problem;
    if (ahead && between_events)
        return accept_scan(stream, translator, chunk, *ahead, error);
    if (ahead)
        uh_translator_discard(translator);

    uh_span text = {chunk.data, chunk.size};
    if (stream->problem)
        return follow_problem(stream, text, error);
    if (!uh_envelope_feed(&stream->envelope, &text, error))
        return false;
    add_pending(stream, text, chunk.offset + chunk.size);
    return text.size == 0 || stream->pending->len < stream->retry_size ||
           scan_pending(stream, translator, error);
}

bool uh_stream_finish(uh_stream *stream, uh_translator *translator, uh_chrome_totals *totals,
                      GError **error)
{
    if (stream->pending->len > 0 && !scan_pending(stream, translator, error))
        return false;
    *totals = stream->totals;
    totals->cut = stream->envelope.place != UH_ENVELOPE_END;
    if (stream->envelope.wrapped || totals->events > 0)
        return true;

    /* Nothing so far has shown this to be a trace. */
    if (stream->problem)
        return report_problem(stream, error);
    if (stream->envelope.place == UH_ENVELOPE_START)
        return uh_import_fail(error, "the file is blank");
    if (totals->other_values > 0 && !totals->cut)
        return uh_import_fail(error, "not a trace: nothing in the JSON array has a \"ph\"");
    return true;
}
