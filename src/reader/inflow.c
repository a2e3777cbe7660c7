#include "reader/inflow.h"

static bool take_definitions(const uh_inflow_taker *taker, uh_span records)
{
    uh_cursor cursor = uh_cursor_over(records);
    for (uh_record record; uh_take_record(&cursor, &record);)
        taker->define(taker->context, &record);
    return !cursor.failed;
}

static bool take_block(uh_inflow *inflow, const uh_block *block, const uint8_t *bytes)
{
    uh_columns columns;
    uh_span payload = {bytes + UH_BLOCK_HEADER_SIZE, block->size};
    if (!uh_block_intact(bytes) || !uh_unpack_columns(&inflow->loader, payload, &columns))
        return false;
    if (block->kind == UH_BLOCK_DEFINITIONS)
        return take_definitions(&inflow->taker, columns.of[UH_COLUMN_RECORDS]);
    if (block->kind == UH_BLOCK_END)
        inflow->ended = true;
    else if (block->kind != UH_BLOCK_INDEX)
        inflow->taker.add_block(inflow->taker.context, block, &columns);
    return true;
}

/* Takes the file's header or a block, and gives its size, or 0 if it has yet to come whole. */
static bool take_piece(uh_inflow *inflow, uh_span rest, size_t *size)
{
    *size = 0;
    if (inflow->offset == 0) {
        if (rest.size < UH_FILE_HEADER_SIZE)
            return true;
        *size = UH_FILE_HEADER_SIZE;
        return memcmp(rest.data, UH_FILE_MAGIC, UH_FILE_MAGIC_SIZE) == 0 &&
               uh_load_u32(rest.data + UH_FILE_MAGIC_SIZE) <= UH_FORMAT_VERSION;
    }
    if (rest.size < UH_BLOCK_HEADER_SIZE)
        return true;
    uh_block block = {};
    if (!uh_block_parse(rest.data, &block))
        return false;
    if (rest.size < uh_block_end(&block))
        return true;
    *size = uh_block_end(&block);
    return take_block(inflow, &block, rest.data);
}

bool uh_inflow_add(uh_inflow *inflow, uh_span bytes)
{
    uh_buffer *waiting = &inflow->waiting;
    uh_put_bytes(waiting, bytes.data, bytes.size);
    size_t taken = 0;
    for (size_t size = 1; size > 0 && taken < waiting->size && !inflow->ended; taken += size) {
        if (!take_piece(inflow, (uh_span){waiting->data + taken, waiting->size - taken}, &size))
            return false;
        inflow->offset += size;
    }
    waiting->size -= taken;
    if (taken > 0)
        memmove(waiting->data, waiting->data + taken, waiting->size);
    return !waiting->failed;
}

void uh_inflow_clear(uh_inflow *inflow)
{
    uh_buffer_free(&inflow->waiting);
    uh_loader_free(&inflow->loader);
}
