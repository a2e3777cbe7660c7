/* JSON cannot be split with certainty short of reading it all, but a trace's can be guessed at. A
 * worker reads a chunk, ends it after what looks like an event, and scans it as though it began
 * after one too. Then it waits for its turn with the stream, which knows whether that was so. A
 * wrong guess costs a second scan and changes no result. */
#include "import/chrome/chunks.h"

#include "import/chrome/event.h"
#include "import/chrome/stream.h"

#include <pthread.h>

enum {
    READ_SIZE = 512 << 10, /* stays in a core's cache from the read to the scan */
    MAX_WORKERS = 4,       /* more would wait for the input, and each holds two batches */
    MAX_GUESSES = 200,
};

/* The locks are not GLib's, which ThreadSanitizer cannot see. */
typedef struct reading {
    const uh_chrome_sink *sink;
    const uh_stage *stage;

    pthread_mutex_t input_lock;
    uh_input *input;
    bool input_ended;
    uint64_t offset; /* of the next chunk */
    GString *carry;  /* its start, which was read with the chunk before */

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    uint64_t turn; /* the offset of the chunk whose worker may use the stream */
    GError *error; /* the first, which stops all workers */
    uh_stream *stream;
} reading;

/* Where the last event seems to end, of those that start at `first` or later. */
static size_t guess_split(uint8_t *text, size_t first, size_t size)
{
    uh_json json = uh_json_over(text, size);
    int guesses = 0;
    for (size_t i = size; i-- > first && guesses < MAX_GUESSES;) {
        if (text[i] != '{')
            continue;
        guesses++;
        uh_chrome_event event;
        const uint8_t *end = uh_chrome_scan_event(&json, text + i, &event);
        if (end && event.of[UH_MEMBER_PH].size)
            return (size_t)(end - text);
    }
    return size;
}

/* Leaves the chunk empty at the end of the input. */
static bool read_chunk(reading *r, uh_chunk *chunk, GError **error)
{
    chunk->size = 0;
    if (r->input_ended)
        return true;

    size_t carried = r->carry->len;
    memcpy(chunk->data, r->carry->str, carried);
    gssize count = uh_input_read(r->input, chunk->data + carried, READ_SIZE, error);
    r->input_ended = count < READ_SIZE;
    if (count < 0)
        return false;
    uh_stage_report(r->stage, uh_input_share(r->input));

    size_t size = carried + (size_t)count;
    chunk->size = r->input_ended ? size : guess_split(chunk->data, carried, size);
    chunk->offset = r->offset;
    r->offset += chunk->size;
    g_string_truncate(r->carry, 0);
    g_string_append_len(r->carry, (char *)chunk->data + chunk->size, (gssize)(size - chunk->size));
    return true;
}

static bool take_chunk(reading *r, uh_chunk *chunk, GError **error)
{
    pthread_mutex_lock(&r->input_lock);
    bool read = read_chunk(r, chunk, error);
    pthread_mutex_unlock(&r->input_lock);
    return read;
}

/* Returns false if another worker has failed. */
static bool await_turn(reading *r, uh_chunk chunk)
{
    pthread_mutex_lock(&r->turn_lock);
    while (r->turn != chunk.offset && !r->error)
        pthread_cond_wait(&r->turn_changed, &r->turn_lock);
    bool granted = !r->error;
    pthread_mutex_unlock(&r->turn_lock);
    return granted;
}

static void pass_turn(reading *r, uh_chunk chunk)
{
    pthread_mutex_lock(&r->turn_lock);
    r->turn += chunk.size;
    pthread_cond_broadcast(&r->turn_changed);
    pthread_mutex_unlock(&r->turn_lock);
}

/* Takes the error. */
static void stop_all(reading *r, GError *error)
{
    pthread_mutex_lock(&r->turn_lock);
    if (r->error)
        g_error_free(error);
    else
        r->error = error;
    pthread_cond_broadcast(&r->turn_changed);
    pthread_mutex_unlock(&r->turn_lock);
}

static void translate_chunks(reading *r, uh_translator *translator, uh_chunk chunk, GError **error)
{
    while (take_chunk(r, &chunk, error)) {
        if (chunk.size == 0) {
            uh_translator_spill(translator, true, error);
            return;
        }

        /* The first chunk starts with the envelope, so there is nothing to guess. */
        uh_scan scan;
        if (chunk.offset > 0)
            scan = uh_translator_scan(translator, chunk);
        if (!await_turn(r, chunk) || !uh_stream_take(r->stream, translator, chunk,
                                                     chunk.offset > 0 ? &scan : nullptr, error))
            return;
        pass_turn(r, chunk);
        if (!uh_translator_spill(translator, false, error))
            return;
    }
}

static void *work(void *context)
{
    reading *r = context;
    uh_translator *translator = uh_translator_new(r->sink);
    g_autofree uint8_t *text = g_malloc(2 * READ_SIZE + UH_JSON_PADDING);
    GError *error = nullptr;
    translate_chunks(r, translator, (uh_chunk){.data = text}, &error);
    if (error)
        stop_all(r, error);
    uh_translator_free(translator);
    return nullptr;
}

static void run_workers(reading *r)
{
    GThread *threads[MAX_WORKERS - 1];
    guint count = MIN(g_get_num_processors(), MAX_WORKERS) - 1;
    for (guint i = 0; i < count; i++)
        threads[i] = g_thread_new("import", work, r);
    work(r);
    for (guint i = 0; i < count; i++)
        g_thread_join(threads[i]);
}

static bool finish(reading *r, uh_chrome_totals *totals, GError **error)
{
    if (r->error) {
        g_propagate_error(error, r->error);
        return false;
    }
    uh_translator *translator = uh_translator_new(r->sink);
    bool finished = uh_stream_finish(r->stream, translator, totals, error) &&
                    uh_translator_spill(translator, true, error);
    uh_translator_free(translator);
    if (finished)
        totals->cut |= uh_input_cut(r->input);
    return finished;
}

bool uh_read_chunks(uh_input *input, const uh_chrome_sink *sink, const uh_stage *stage,
                    uh_chrome_totals *totals, GError **error)
{
    g_autoptr(GString) carry = g_string_new(nullptr);
    reading r = {
        .sink = sink,
        .stage = stage,
        .input = input,
        .carry = carry,
        .stream = uh_stream_new(),
    };
    pthread_mutex_init(&r.input_lock, nullptr);
    pthread_mutex_init(&r.turn_lock, nullptr);
    pthread_cond_init(&r.turn_changed, nullptr);

    run_workers(&r);
    bool finished = finish(&r, totals, error);

    pthread_cond_destroy(&r.turn_changed);
    pthread_mutex_destroy(&r.turn_lock);
    pthread_mutex_destroy(&r.input_lock);
    uh_stream_free(r.stream);
    return finished;
}
