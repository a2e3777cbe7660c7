#include "format/bytes.h"

int64_t uh_take_signed(uh_cursor *cursor)
{
    uint64_t zigzag = uh_take_varint(cursor);
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

uh_span uh_take_span(uh_cursor *cursor)
{
    uint64_t size = uh_take_varint(cursor);
    if (cursor->failed || size > (uint64_t)(cursor->end - cursor->at)) {
        cursor->at = cursor->end;
        cursor->failed = true;
        return (uh_span){0};
    }
    uh_span span = {cursor->at, (size_t)size};
    cursor->at += size;
    return span;
}

uint8_t *uh_buffer_reserve(uh_buffer *buffer, size_t extra)
{
    if (!buffer->data || extra > buffer->capacity - buffer->size) {
        size_t capacity = buffer->size + buffer->size / 2 + extra + 64;
        uint8_t *data = uh_reallocate(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void uh_buffer_free(uh_buffer *buffer)
{
    uh_free(buffer->data);
    *buffer = (uh_buffer){0};
}

void uh_put_bytes(uh_buffer *buffer, const void *data, size_t size)
{
    uint8_t *at = size ? uh_buffer_reserve(buffer, size) : NULL;
    if (at) {
        memcpy(at, data, size);
        buffer->size += size;
    }
}

void uh_put_varint(uh_buffer *buffer, uint64_t value)
{
    uint8_t *at = uh_buffer_reserve(buffer, UH_VARINT_MAX);
    if (at)
        buffer->size = (size_t)(uh_store_varint(at, value) - buffer->data);
}

void uh_put_signed(uh_buffer *buffer, int64_t value)
{
    uint8_t *at = uh_buffer_reserve(buffer, UH_VARINT_MAX);
    if (at)
        buffer->size = (size_t)(uh_store_signed(at, value) - buffer->data);
}

void uh_put_span(uh_buffer *buffer, uh_span span)
{
    uh_put_varint(buffer, span.size);
    uh_put_bytes(buffer, span.data, span.size);
}

bool uh_grow(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return true;
    size_t wanted = count + count / 2;
    uint8_t *data;
    memcpy(&data, items, sizeof data);
    data = uh_reallocate(data, wanted * item_size);
    if (!data)
        return false;
    memset(data + *capacity * item_size, 0, (wanted - *capacity) * item_size);
    memcpy(items, &data, sizeof data);
    *capacity = wanted;
    return true;
}
