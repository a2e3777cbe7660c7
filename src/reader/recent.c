#include "reader/recent.h"

#include "format/hash.h"
#include "writer/file_sink.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    EVENT_BYTES = 32 << 20,
    DEFINITION_BYTES = 16 << 20, /* past which sites stay nameless */
    ENTRY_BYTES = 128,           /* that it costs to keep anything */
    MOST_SITES = 1 << 20,
    TRACK_TEXT_BYTES = 256,

    /* Nothing tells that a track has ended, so its name is forgotten once twice as many other
     * tracks have been heard of. */
    TRACKS_PER_GENERATION = 1 << 14,
};

/* A block of events, or a gap, in one allocation. */
typedef struct piece {
    uh_block block; /* for a gap, only its track and end */
    uh_columns columns;
    uh_gap gap;
    size_t cost;
    uint8_t bytes[];
} piece;

struct uh_recent {
    int64_t span_ns;
    GQueue pieces;
    size_t piece_bytes;
    int64_t whole_from_ns;

    /* All of these hold a record each, as GBytes. */
    GHashTable *definitions; /* by a hash of what it defines */
    size_t definition_bytes;
    GHashTable *young_tracks; /* by id */
    GHashTable *old_tracks;

    int64_t latest_ns;  /* in the trace */
    int64_t arrived_us; /* when that was heard of, on this machine's clock */
    bool has_finished;
};

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_bytes_unref);
}

uh_recent *uh_recent_new(int64_t span_ns)
{
    uh_recent *recent = g_new(uh_recent, 1);
    *recent = (uh_recent){.span_ns = span_ns,
                          .definitions = new_table(),
                          .young_tracks = new_table(),
                          .old_tracks = new_table(),
                          .arrived_us = g_get_monotonic_time()};
    return recent;
}

void uh_recent_free(uh_recent *recent)
{
    g_queue_clear_full(&recent->pieces, g_free);
    g_hash_table_unref(recent->definitions);
    g_hash_table_unref(recent->young_tracks);
    g_hash_table_unref(recent->old_tracks);
    g_free(recent);
}

/* ---- Definitions ---- */

static GBytes *encode(const uh_record *record)
{
    g_autofree uint8_t *bytes = g_malloc(uh_record_bound(record));
    return g_bytes_new(bytes, (gsize)(uh_record_store(bytes, record) - bytes));
}

static uh_record decode(GBytes *bytes)
{
    uh_cursor cursor =
        uh_cursor_over((uh_span){g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes)});
    uh_record record = {};
    uh_take_record(&cursor, &record);
    return record;
}

static void keep_definition(uh_recent *recent, const uh_record *record, uint64_t which)
{
    gpointer key = GSIZE_TO_POINTER(which << 8 | record->kind);
    GBytes *before = g_hash_table_lookup(recent->definitions, key);
    g_autoptr(GBytes) bytes = encode(record);
    size_t total = recent->definition_bytes + g_bytes_get_size(bytes) + ENTRY_BYTES -
                   (before ? g_bytes_get_size(before) + ENTRY_BYTES : 0);
    if (total > DEFINITION_BYTES)
        return;
    recent->definition_bytes = total;
    g_hash_table_insert(recent->definitions, key, g_steal_pointer(&bytes));
}

/* Takes over the bytes. */
static void keep_track(uh_recent *recent, uint32_t id, GBytes *bytes)
{
    if (g_hash_table_size(recent->young_tracks) >= TRACKS_PER_GENERATION) {
        g_hash_table_unref(recent->old_tracks);
        recent->old_tracks = recent->young_tracks;
        recent->young_tracks = new_table();
    }
    g_hash_table_insert(recent->young_tracks, GUINT_TO_POINTER(id), bytes);
}

static void define_track(uh_recent *recent, struct uh_track_record track)
{
    track.name = uh_text_cut(track.name, TRACK_TEXT_BYTES);
    track.os_id = uh_text_cut(track.os_id, TRACK_TEXT_BYTES);
    keep_track(recent, (uint32_t)track.id, encode(&(uh_record){UH_RECORD_TRACK, .track = track}));
}

/* NULL if it is forgotten. */
static GBytes *track_definition(const uh_recent *recent, uint32_t id)
{
    GBytes *young = g_hash_table_lookup(recent->young_tracks, GUINT_TO_POINTER(id));
    return young ? young : g_hash_table_lookup(recent->old_tracks, GUINT_TO_POINTER(id));
}

/* ---- Taking ---- */

static void advance(uh_recent *recent, int64_t time_ns)
{
    if (time_ns > recent->latest_ns && time_ns < UH_MAX_TIME) {
        recent->latest_ns = time_ns;
        recent->arrived_us = g_get_monotonic_time();
    }
}

static piece *add_piece(uh_recent *recent, const uh_block *block, size_t size)
{
    advance(recent, block->end_ns);
    size_t cost = sizeof(piece) + size + ENTRY_BYTES;
    for (piece *oldest; (oldest = g_queue_peek_head(&recent->pieces));) {
        if (recent->piece_bytes + cost <= EVENT_BYTES &&
            oldest->block.end_ns >= recent->latest_ns - recent->span_ns)
            break;
        recent->whole_from_ns = uh_max(recent->whole_from_ns, oldest->block.end_ns);
        recent->piece_bytes -= oldest->cost;
        g_free(g_queue_pop_head(&recent->pieces));
    }
    piece *added = g_malloc(sizeof *added + size);
    *added = (piece){.block = *block, .cost = cost};
    recent->piece_bytes += cost;
    g_queue_push_tail(&recent->pieces, added);
    return added;
}

static void add_gap(uh_recent *recent, uh_gap gap)
{
    uh_block block = {.track = (uint32_t)gap.track,
                      .end_ns = CLAMP(gap.end_ns, 0, UH_MAX_TIME - 1)};
    add_piece(recent, &block, 0)->gap = gap;
}

/* A program is one process, which here is number 1. */
static void define(void *context, const uh_record *given)
{
    uh_recent *recent = context;
    uh_record record = *given;
    if (record.kind == UH_RECORD_TRACK) {
        define_track(recent, record.track);
    } else if (record.kind == UH_RECORD_GAP) {
        add_gap(recent, record.gap);
    } else if (record.kind == UH_RECORD_FINISH) {
        recent->has_finished = true;
    } else if (record.kind == UH_RECORD_SITE && record.site.id <= MOST_SITES) {
        keep_definition(recent, &record, (uint64_t)record.site.id);
    } else if (record.kind == UH_RECORD_PROCESS) {
        record.process.id = 1;
        keep_definition(recent, &record, 0);
    } else if (record.kind == UH_RECORD_SETTING) {
        record.setting.process = 1;
        keep_definition(recent, &record,
                        uh_hash(record.setting.name) ^ (uint64_t)record.setting.kind);
    }
}

static void add_block(void *context, const uh_block *block, const uh_columns *columns)
{
    uh_recent *recent = context;
    if (block->kind != UH_BLOCK_EVENTS)
        return;
    GBytes *track = track_definition(recent, block->track);
    if (track)
        keep_track(recent, block->track, g_bytes_ref(track));

    size_t size = 0;
    for (size_t id = 0; id < UH_COLUMN_COUNT; id++)
        size += columns->of[id].size;
    piece *added = add_piece(recent, block, size);
    uint8_t *at = added->bytes;
    for (size_t id = 0; id < UH_COLUMN_COUNT; at += columns->of[id++].size) {
        added->columns.of[id] = (uh_span){at, columns->of[id].size};
        if (columns->of[id].size > 0)
            memcpy(at, columns->of[id].data, columns->of[id].size);
    }
}

uh_inflow_taker uh_recent_taker(uh_recent *recent)
{
    return (uh_inflow_taker){define, add_block, recent};
}

/* ---- Giving ---- */

/* Tracks are numbered anew, as a reader's memory follows the highest number. */
static uint32_t write_track(const uh_recent *recent, uint32_t id, GHashTable *numbers,
                            uh_writer *writer)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GUINT_TO_POINTER(id)));
    if (number > 0 || id == 0)
        return number;
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, GUINT_TO_POINTER(id), GUINT_TO_POINTER(number));
    GBytes *bytes = track_definition(recent, id);
    uh_record record = bytes ? decode(bytes) : (uh_record){.kind = UH_RECORD_TRACK};
    record.track.id = number;
    record.track.process = 1;
    record.track.lane_of = 0;
    uh_writer_define(writer, &record);
    return number;
}

static int write_all(const uh_recent *recent, uh_writer *writer)
{
    GHashTableIter definitions;
    g_hash_table_iter_init(&definitions, recent->definitions);
    for (gpointer bytes; g_hash_table_iter_next(&definitions, nullptr, &bytes);) {
        uh_record record = decode(bytes);
        uh_writer_define(writer, &record);
    }
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);
    for (const GList *link = recent->pieces.head; link; link = link->next) {
        piece copy = *(const piece *)link->data;
        copy.gap.track = copy.block.track = write_track(recent, copy.block.track, numbers, writer);
        if (copy.block.kind == UH_BLOCK_EVENTS)
            uh_writer_add_block(writer, copy.block, &copy.columns);
        else
            uh_writer_define(writer, &(uh_record){UH_RECORD_GAP, .gap = copy.gap});
    }
    int64_t silent_us = recent->has_finished ? 0 : g_get_monotonic_time() - recent->arrived_us;
    return uh_writer_finish(
        writer, (struct uh_finish_record){true, recent->latest_ns + silent_us * 1000, 0});
}

uh_trace *uh_recent_trace(uh_recent *recent, int64_t *from_ns, GError **error)
{
    *from_ns = recent->whole_from_ns;
    int fd = memfd_create("unhitch-recent", MFD_CLOEXEC);
    int number = fd < 0 ? errno : ENOMEM;
    uh_file_sink file;
    uh_writer *writer =
        fd < 0 ? nullptr : uh_writer_new(uh_file_sink_over(&file, fd), (uh_compressor){});
    if (writer)
        number = write_all(recent, writer);
    uh_writer_free(writer);
    if (!number)
        return uh_trace_open(fd, error);
    if (fd >= 0)
        close(fd);
    g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(number),
                "cannot hold the recent events: %s", g_strerror(number));
    return nullptr;
}
