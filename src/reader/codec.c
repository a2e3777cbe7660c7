#include "reader/codec.h"

#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

static size_t compress(void *context, uh_column_id column, uh_span bytes, uint8_t *out,
                       size_t capacity)
{
    /* Times are noise, where a chance match costs more bits and time than the Huffman codes that it
     * replaces, so matching is made as blind as it can be. The other columns do repeat. */
    bool noise =
        column == UH_COLUMN_BEGINS || column == UH_COLUMN_ENDS || column == UH_COLUMN_SUMMARY;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, noise ? 7 : 0);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, noise ? 6 : 0);
    /* Long strides between tries for a match would by default turn the Huffman codes off too. */
    bool strides = !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode,
                                                        ZSTD_ps_enable)) &&
                   (column == UH_COLUMN_BEGINS || column == UH_COLUMN_ENDS);
    ZSTD_CCtx_setParameter(context, ZSTD_c_targetLength, strides ? 4096 : 0);
    size_t size = ZSTD_compress2(context, out, capacity, bytes.data, bytes.size);
    if (!ZSTD_isError(size))
        return size;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    return 0;
}

uh_compressor uh_compressor_new(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    return (uh_compressor){context ? compress : nullptr, context};
}

void uh_compressor_free(uh_compressor compressor)
{
    ZSTD_freeCCtx(compressor.context);
}

static bool read_at(int fd, uint64_t offset, uint8_t *bytes, size_t size)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

bool uh_load_header(int fd, uint64_t offset, uh_block *block)
{
    uint8_t header[UH_BLOCK_HEADER_SIZE];
    block->offset = offset;
    return read_at(fd, offset, header, sizeof header) && uh_block_parse(header, block);
}

bool uh_load_stored(uh_loader *loader, int fd, const uh_block *block)
{
    size_t size = UH_BLOCK_HEADER_SIZE + (size_t)block->size;
    uint8_t *bytes = uh_buffer_reserve(&loader->stored, size);
    uh_block found;
    return bytes && read_at(fd, block->offset, bytes, size) && uh_block_parse(bytes, &found) &&
           found.size == block->size && found.track == block->track &&
           found.begin_ns == block->begin_ns && uh_block_intact(bytes);
}

static bool unpack(uh_loader *loader, const uh_column *column, uint8_t *out)
{
    if (!loader->zstd)
        loader->zstd = ZSTD_createDCtx();
    return loader->zstd && column->codec == UH_CODEC_ZSTD &&
           ZSTD_decompressDCtx(loader->zstd, out, column->unpacked_size, column->stored.data,
                               column->stored.size) == column->unpacked_size;
}

bool uh_unpack_columns(uh_loader *loader, uh_span stored, uh_columns *columns)
{
    uh_column known[UH_COLUMN_COUNT] = {};
    uint64_t total = 0;
    uh_cursor payload = uh_cursor_over(stored);
    while (uh_cursor_more(&payload)) {
        uh_column column = uh_take_column(&payload);
        if (payload.failed || column.unpacked_size > UH_MAX_PAYLOAD - total)
            return false;
        total += column.unpacked_size;
        if (column.id < UH_COLUMN_COUNT)
            known[column.id] = column;
    }

    uint8_t *out = uh_buffer_reserve(&loader->unpacked, total);
    for (size_t id = 0; id < UH_COLUMN_COUNT; id++) {
        columns->of[id] = known[id].stored;
        if (known[id].codec == UH_CODEC_NONE)
            continue;
        if (!out || !unpack(loader, &known[id], out))
            return false;
        columns->of[id] = (uh_span){out, known[id].unpacked_size};
        out += known[id].unpacked_size;
    }
    return true;
}

bool uh_load_columns(uh_loader *loader, int fd, const uh_block *block, uh_columns *columns)
{
    return uh_load_stored(loader, fd, block) &&
           uh_unpack_columns(
               loader, (uh_span){loader->stored.data + UH_BLOCK_HEADER_SIZE, block->size}, columns);
}

void uh_loader_free(uh_loader *loader)
{
    ZSTD_freeDCtx(loader->zstd);
    uh_buffer_free(&loader->stored);
    uh_buffer_free(&loader->unpacked);
}
