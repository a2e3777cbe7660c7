#include "format/block.h"

#include "format/hash.h"
#include "format/record.h"

/* Offsets in a block's header. */
enum {
    KIND = 4,
    SIZE = 8,
    TRACK = 12,
    BEGIN = 16,
    END = 24,
    ZONES = 32,
    FRAMES = 36,
    NOTES = 40,
    PAYLOAD_CHECKSUM = 44,
    HEADER_CHECKSUM = 48,
};

static uint32_t header_checksum(const uint8_t *bytes)
{
    return (uint32_t)uh_hash((uh_span){bytes, HEADER_CHECKSUM});
}

static uint32_t payload_checksum(const uint8_t *bytes)
{
    return (uint32_t)uh_hash((uh_span){bytes + UH_BLOCK_HEADER_SIZE, uh_load_u32(bytes + SIZE)});
}

static bool within_limits(const uh_block *block)
{
    bool counts_fit = block->kind != UH_BLOCK_EVENTS ||
                      (block->zones <= UH_MAX_BLOCK_ZONES && block->frames <= block->zones);
    return counts_fit && block->size <= UH_MAX_PAYLOAD && block->track <= UH_MAX_ID &&
           block->begin_ns >= 0 && block->begin_ns <= block->end_ns && block->end_ns < UH_MAX_TIME;
}

void uh_block_seal(uint8_t *bytes, const uh_block *block)
{
    memcpy(bytes, UH_BLOCK_SYNC, UH_BLOCK_SYNC_SIZE);
    uh_store_u32(bytes + KIND, block->kind);
    uh_store_u32(bytes + SIZE, block->size);
    uh_store_u32(bytes + TRACK, block->track);
    uh_store_u64(bytes + BEGIN, (uint64_t)block->begin_ns);
    uh_store_u64(bytes + END, (uint64_t)block->end_ns);
    uh_store_u32(bytes + ZONES, block->zones);
    uh_store_u32(bytes + FRAMES, block->frames);
    uh_store_u32(bytes + NOTES, block->notes);
    uh_store_u32(bytes + PAYLOAD_CHECKSUM, payload_checksum(bytes));
    uh_store_u32(bytes + HEADER_CHECKSUM, header_checksum(bytes));
}

bool uh_block_parse(const uint8_t *bytes, uh_block *block)
{
    if (memcmp(bytes, UH_BLOCK_SYNC, UH_BLOCK_SYNC_SIZE) != 0 ||
        uh_load_u32(bytes + HEADER_CHECKSUM) != header_checksum(bytes))
        return false;
    block->kind = uh_load_u32(bytes + KIND);
    block->size = uh_load_u32(bytes + SIZE);
    block->track = uh_load_u32(bytes + TRACK);
    block->begin_ns = (int64_t)uh_load_u64(bytes + BEGIN);
    block->end_ns = (int64_t)uh_load_u64(bytes + END);
    block->zones = uh_load_u32(bytes + ZONES);
    block->frames = uh_load_u32(bytes + FRAMES);
    block->notes = uh_load_u32(bytes + NOTES);
    return within_limits(block);
}

bool uh_block_intact(const uint8_t *bytes)
{
    return uh_load_u32(bytes + PAYLOAD_CHECKSUM) == payload_checksum(bytes);
}

void uh_put_column(uh_buffer *buffer, const uh_column *column)
{
    uh_put_varint(buffer, column->id);
    uh_put_varint(buffer, column->codec);
    uh_put_varint(buffer, column->unpacked_size);
    uh_put_span(buffer, column->stored);
}

uh_column uh_take_column(uh_cursor *cursor)
{
    uh_column column;
    column.id = uh_take_varint(cursor);
    column.codec = uh_take_varint(cursor);
    column.unpacked_size = uh_take_varint(cursor);
    column.stored = uh_take_span(cursor);
    return column;
}

void uh_put_entry(uh_buffer *buffer, const uh_block *previous, const uh_block *block)
{
    uh_put_varint(buffer, block->offset - previous->offset);
    uh_put_varint(buffer, block->kind);
    uh_put_varint(buffer, block->size);
    uh_put_varint(buffer, block->track);
    uh_put_signed(buffer, block->begin_ns - previous->begin_ns);
    uh_put_varint(buffer, (uint64_t)(block->end_ns - block->begin_ns));
    uh_put_varint(buffer, block->zones);
    uh_put_varint(buffer, block->frames);
    uh_put_varint(buffer, block->notes);
}

bool uh_take_entry(uh_cursor *cursor, uh_block *block)
{
    if (!uh_cursor_more(cursor))
        return false;
    block->offset += uh_take_varint(cursor);
    block->kind = (uint32_t)uh_take_varint(cursor);
    block->size = (uint32_t)uh_take_varint(cursor);
    block->track = (uint32_t)uh_take_varint(cursor);
    block->begin_ns = (int64_t)((uint64_t)block->begin_ns + (uint64_t)uh_take_signed(cursor));
    block->end_ns = (int64_t)((uint64_t)block->begin_ns + uh_take_varint(cursor));
    block->zones = (uint32_t)uh_take_varint(cursor);
    block->frames = (uint32_t)uh_take_varint(cursor);
    block->notes = (uint32_t)uh_take_varint(cursor);
    cursor->failed |= !within_limits(block);
    return !cursor->failed;
}
