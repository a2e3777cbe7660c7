/* Each piece is deflated by itself, on its own thread, and ends on a byte. So the pieces join into
 * one gzip member, which not every reader would take several of. */
#include "export/outlet.h"

#include <errno.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    WORTH_WRITING = 256 << 10,
    MEMORY_LEVEL = 8,    /* zlib's default */
    FLUSH_OVERHEAD = 16, /* which deflateBound does not count */
};

static bool is_sound(uh_outlet *outlet)
{
    return atomic_load_explicit(&outlet->error, memory_order_relaxed) == 0;
}

static void fail(uh_outlet *outlet, int error)
{
    atomic_store_explicit(&outlet->error, error, memory_order_relaxed);
}

static void write_out(uh_outlet *outlet, uh_span bytes)
{
    int error =
        is_sound(outlet) && bytes.size ? outlet->sink.write(outlet->sink.context, bytes) : 0;
    if (error)
        fail(outlet, error);
}

static bool deflate_piece(uh_piece *piece, uh_span text)
{
    if (!piece->deflater) {
        piece->deflater = g_new0(z_stream, 1);
        deflateInit2(piece->deflater, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY);
    }
    z_stream *stream = piece->deflater;
    size_t room = deflateBound(stream, text.size) + FLUSH_OVERHEAD;
    piece->deflated.size = 0;
    stream->next_in = text.data;
    stream->avail_in = (uInt)text.size;
    stream->next_out = uh_buffer_reserve(&piece->deflated, room);
    stream->avail_out = (uInt)room;
    if (room > UINT_MAX || deflate(stream, Z_SYNC_FLUSH) != Z_OK || stream->avail_out == 0)
        return false;
    piece->deflated.size = room - stream->avail_out;
    return deflateReset(stream) == Z_OK;
}

void uh_piece_claim(uh_piece *piece, uh_outlet *outlet)
{
    GString *empty = piece->text ? piece->text : g_string_new(nullptr);
    piece->text = outlet->text;
    outlet->text = empty;
    piece->ticket = outlet->tickets++;
}

void uh_piece_deliver(uh_piece *piece, uh_outlet *outlet, bool end)
{
    uh_span text = {(const uint8_t *)piece->text->str, piece->text->len};
    uLong checksum = outlet->gzip ? crc32_z(0, text.data, text.size) : 0;
    if (outlet->gzip && !deflate_piece(piece, text))
        fail(outlet, ENOMEM);

    uh_turnstile_await(&outlet->turnstile, piece->ticket);
    if (outlet->gzip) {
        static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
        write_out(outlet, (uh_span){header, outlet->started ? 0 : sizeof header});
        outlet->started = true;
        outlet->checksum = (uint32_t)crc32_combine(outlet->checksum, checksum, (z_off_t)text.size);
        outlet->size += text.size;
    }
    write_out(outlet, outlet->gzip ? uh_buffer_span(&piece->deflated) : text);
    g_string_truncate(piece->text, 0);
    if (end)
        uh_turnstile_pass(&outlet->turnstile);
}

void uh_piece_free(uh_piece *piece)
{
    if (piece->text)
        g_string_free(piece->text, TRUE);
    if (piece->deflater)
        deflateEnd(piece->deflater);
    g_free(piece->deflater);
    uh_buffer_free(&piece->deflated);
}

void uh_outlet_init(uh_outlet *outlet, uh_sink sink, bool gzip, bool is_terminal)
{
    *outlet = (uh_outlet){.text = g_string_new(nullptr),
                          .is_terminal = is_terminal,
                          .sink = sink,
                          .gzip = gzip,
                          .turnstile = UH_TURNSTILE};
}

void uh_outlet_clear(uh_outlet *outlet)
{
    g_string_free(outlet->text, TRUE);
    uh_piece_free(&outlet->piece);
}

static void write_text(uh_outlet *outlet)
{
    uh_piece_claim(&outlet->piece, outlet);
    uh_piece_deliver(&outlet->piece, outlet, true);
}

bool uh_outlet_spill(uh_outlet *outlet)
{
    if (outlet->text->len >= WORTH_WRITING)
        write_text(outlet);
    return is_sound(outlet);
}

int uh_outlet_finish(uh_outlet *outlet)
{
    write_text(outlet);
    if (outlet->gzip) {
        uint8_t end[10] = {3, 0}; /* an empty last block, then the trailer */
        uh_store_u32(end + 2, outlet->checksum);
        uh_store_u32(end + 6, (uint32_t)outlet->size);
        write_out(outlet, (uh_span){end, sizeof end});
    }
    return atomic_load_explicit(&outlet->error, memory_order_relaxed);
}
