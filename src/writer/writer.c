#include "writer/writer.h"

#include <errno.h>

enum {
    OUTPUT_BATCH = 256 << 10, /* bytes gathered for one call to the sink */
    INDEX_BATCH = 64 << 10,   /* bytes of entries, or of records, in an index block */
    WORTH_COMPRESSING = 48,   /* a zstd frame's own overhead outweighs any gain below this */
};

struct uh_writer {
    uh_sink sink;
    uh_compressor compressor;
    int error;

    uint64_t written; /* bytes that the sink has */
    uh_buffer output; /* bytes that follow those */
    uh_buffer compressed;

    /* The definitions since the last index block, which repeats them so that one damaged block
     * loses no name. Those past `records_written` are in no block yet. */
    uh_buffer records;
    size_t records_written;

    uh_buffer entries;
    uh_block last_entry;
    uint64_t last_index; /* its offset, or 0 */
};

void uh_writer_fail(uh_writer *writer, int error)
{
    if (!writer->error)
        writer->error = error;
}

int uh_writer_error(const uh_writer *writer)
{
    return writer->error;
}

static void send_output(uh_writer *writer)
{
    if (writer->output.failed || writer->records.failed || writer->entries.failed)
        uh_writer_fail(writer, ENOMEM);
    if (!writer->error && writer->output.size > 0)
        writer->error = writer->sink.write(writer->sink.context, uh_buffer_span(&writer->output));
    writer->written += writer->output.size;
    writer->output.size = 0;
}

static void put_column(uh_writer *writer, uh_column_id id, uh_span bytes)
{
    uh_column column = {id, UH_CODEC_NONE, bytes.size, bytes};
    const uh_compressor *compressor = &writer->compressor;
    if (compressor->compress && bytes.size >= WORTH_COMPRESSING) {
        uint8_t *out = uh_buffer_reserve(&writer->compressed, bytes.size);
        size_t size =
            out ? compressor->compress(compressor->context, id, bytes, out, bytes.size) : 0;
        if (size > 0) {
            column.codec = UH_CODEC_ZSTD;
            column.stored = (uh_span){out, size};
        }
    }
    uh_put_column(&writer->output, &column);
}

/* Appends a block to the output, and fills in its offset and size. */
static void put_block(uh_writer *writer, uh_block *block, const uh_columns *columns)
{
    static const uint8_t header[UH_BLOCK_HEADER_SIZE];
    uh_buffer *output = &writer->output;
    size_t first = output->size;
    uh_put_bytes(output, header, sizeof header);
    for (uh_column_id id = 0; id < UH_COLUMN_COUNT; id++) {
        if (columns->of[id].size > 0)
            put_column(writer, id, columns->of[id]);
    }
    if (!output->failed) {
        block->offset = writer->written + first;
        block->size = (uint32_t)(output->size - first - sizeof header);
        uh_block_seal(output->data + first, block);
    }
    if (output->size >= OUTPUT_BATCH)
        send_output(writer);
}

static void put_definitions(uh_writer *writer)
{
    size_t size = writer->records.size - writer->records_written;
    if (size == 0)
        return;
    uh_columns columns = {0};
    columns.of[UH_COLUMN_RECORDS] = (uh_span){writer->records.data + writer->records_written, size};
    put_block(writer, &(uh_block){.kind = UH_BLOCK_DEFINITIONS}, &columns);
    writer->records_written = writer->records.size;
}

/* Appends a block that points back at the last index block, and returns its offset. */
static uint64_t put_linked_block(uh_writer *writer, uh_block_kind kind, uh_columns columns)
{
    uint8_t link[8];
    uh_store_u64(link, writer->last_index);
    columns.of[UH_COLUMN_LINK] = (uh_span){link, sizeof link};
    uh_block block = {.kind = kind};
    put_block(writer, &block, &columns);
    return block.offset;
}

static void put_index(uh_writer *writer)
{
    put_definitions(writer);
    uh_columns columns = {0};
    columns.of[UH_COLUMN_RECORDS] = uh_buffer_span(&writer->records);
    columns.of[UH_COLUMN_ENTRIES] = uh_buffer_span(&writer->entries);
    writer->last_index = put_linked_block(writer, UH_BLOCK_INDEX, columns);
    writer->records.size = 0;
    writer->records_written = 0;
    writer->entries.size = 0;
    writer->last_entry = (uh_block){0};
}

uh_writer *uh_writer_new(uh_sink sink, uh_compressor compressor)
{
    uh_writer *writer = uh_allocate(sizeof *writer);
    if (!writer)
        return NULL;
    writer->sink = sink;
    writer->compressor = compressor;

    uint8_t header[UH_FILE_HEADER_SIZE] = UH_FILE_MAGIC;
    uh_store_u32(header + UH_FILE_MAGIC_SIZE, UH_FORMAT_VERSION);
    uh_put_bytes(&writer->output, header, sizeof header);
    return writer;
}

void uh_writer_free(uh_writer *writer)
{
    if (!writer)
        return;
    uh_buffer_free(&writer->output);
    uh_buffer_free(&writer->compressed);
    uh_buffer_free(&writer->records);
    uh_buffer_free(&writer->entries);
    uh_free(writer);
}

void uh_writer_define(uh_writer *writer, const uh_record *record)
{
    uh_put_record(&writer->records, record);
    if (writer->records.size >= INDEX_BATCH)
        put_index(writer);
}

void uh_writer_add_block(uh_writer *writer, uh_block block, const uh_columns *columns)
{
    if (writer->error)
        return;
    put_definitions(writer);
    put_block(writer, &block, columns);
    uh_put_entry(&writer->entries, &writer->last_entry, &block);
    writer->last_entry = block;
    if (writer->entries.size >= INDEX_BATCH)
        put_index(writer);
}

int uh_writer_flush(uh_writer *writer)
{
    put_definitions(writer);
    send_output(writer);
    return writer->error;
}

int uh_writer_finish(uh_writer *writer, struct uh_finish_record finish)
{
    uh_put_record(&writer->records, &(uh_record){UH_RECORD_FINISH, .finish = finish});
    put_index(writer);
    put_linked_block(writer, UH_BLOCK_END, (uh_columns){0});
    return uh_writer_flush(writer);
}
