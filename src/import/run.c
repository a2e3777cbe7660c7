/* An item is stored as the sizes of its fields, four bits each, then the fields, then its notes.
 * Unlike varints, that can be written and read without a branch. Each page is preceded by its size,
 * and a size of 0 follows the last. */
#include "import/run.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

enum {
    FIELD_TRACK,
    FIELD_SITE_AND_KIND,
    FIELD_START,
    FIELD_LENGTH,
    FIELD_ORDER,
    FIELD_NOTES_SIZE,
    FIELD_COUNT,
};

enum {
    PAGE_TARGET = 16 << 10,
    PAGE_HEADER_SIZE = 4,
    ITEM_HEADER_SIZE = FIELD_COUNT / 2,
    MAX_ITEM_SIZE = ITEM_HEADER_SIZE + 8 * FIELD_COUNT,
};

static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static uint64_t unzigzag(uint64_t field)
{
    return field >> 1 ^ (0 - (field & 1));
}

static uint8_t *store_item(uint8_t *at, const uh_item *item, const uh_item *previous, uh_span notes)
{
    const uint64_t fields[FIELD_COUNT] = {
        [FIELD_TRACK] = item->track - previous->track,
        [FIELD_SITE_AND_KIND] = (uint64_t)item->site * UH_ITEM_KINDS + item->kind,
        [FIELD_START] = zigzag((uint64_t)item->start_ns - (uint64_t)previous->start_ns),
        [FIELD_LENGTH] = (uint64_t)item->end_ns - (uint64_t)item->start_ns,
        [FIELD_ORDER] = zigzag(item->order - previous->order),
        [FIELD_NOTES_SIZE] = notes.size,
    };
    uint8_t *header = at;
    uint32_t sizes = 0;
    at += ITEM_HEADER_SIZE;
#pragma GCC unroll 6
    for (int i = 0; i < FIELD_COUNT; i++) {
        uint32_t size = (uint32_t)(71 - __builtin_clzll(fields[i] | 1)) / 8 - (fields[i] == 0);
        uint64_t stored = GUINT64_TO_LE(fields[i]);
        memcpy(at, &stored, sizeof stored);
        at += size;
        sizes |= size << 4 * i;
    }
    for (int i = 0; i < ITEM_HEADER_SIZE; i++)
        header[i] = (uint8_t)(sizes >> 8 * i);
    if (notes.size)
        memcpy(at, notes.data, notes.size);
    return at + notes.size;
}

static uh_span notes_of(const uh_item *item, uh_span notes)
{
    if (item->notes == 0)
        return (uh_span){0};
    uh_cursor cursor = {notes.data + item->notes - 1, notes.data + notes.size, false};
    return uh_take_span(&cursor);
}

uh_run uh_run_pack(const uh_item *items, size_t count, uh_span notes, uh_buffer *packed)
{
    size_t bound = (count + 1) * (PAGE_HEADER_SIZE + MAX_ITEM_SIZE) + notes.size;
    uint8_t *at = uh_buffer_reserve(packed, bound);
    if (!at)
        return (uh_run){0};

    const uh_item *previous = &(uh_item){0};
    for (const uh_item *item = items; item < items + count;) {
        uint8_t *page = at += PAGE_HEADER_SIZE;
        for (; item < items + count && at - page < PAGE_TARGET; previous = item++)
            at = store_item(at, item, previous, notes_of(item, notes));
        uh_store_u32(page - PAGE_HEADER_SIZE, (uint32_t)(at - page));
    }
    uh_store_u32(at, 0);
    packed->size = (size_t)(at + PAGE_HEADER_SIZE - packed->data);
    return (uh_run){PAGE_HEADER_SIZE, uh_load_u32(packed->data)};
}

int uh_run_load(uh_run_reader *reader, int fd)
{
    /* The next page's size comes with this page, and the last field is read as a whole word. */
    size_t size = reader->rest.page_size + PAGE_HEADER_SIZE;
    uint8_t *page = uh_buffer_reserve(&reader->page, size + sizeof(uint64_t));
    if (!page)
        return ENOMEM;
    ssize_t count = pread(fd, page, size, (off_t)reader->rest.offset);
    if (count != (ssize_t)size)
        return count < 0 ? errno : EIO;

    reader->cursor = uh_cursor_over((uh_span){page, reader->rest.page_size});
    reader->rest = (uh_run){reader->rest.offset + size, uh_load_u32(reader->cursor.end)};
    return 0;
}

void uh_run_step(uh_run_reader *reader)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};

    uint64_t fields[FIELD_COUNT];
    uint32_t sizes = uh_load_u32(reader->cursor.at);
    const uint8_t *at = reader->cursor.at + ITEM_HEADER_SIZE;
#pragma GCC unroll 6
    for (int i = 0; i < FIELD_COUNT; i++) {
        uint32_t size = sizes >> 4 * i & 0xf;
        fields[i] = uh_load_u64(at) & masks[size];
        at += size;
    }

    uh_item *item = &reader->item;
    item->track += (uint32_t)fields[FIELD_TRACK];
    item->site = (uint32_t)fields[FIELD_SITE_AND_KIND] / UH_ITEM_KINDS;
    item->kind = (uint32_t)fields[FIELD_SITE_AND_KIND] % UH_ITEM_KINDS;
    item->start_ns = (int64_t)((uint64_t)item->start_ns + unzigzag(fields[FIELD_START]));
    item->end_ns = (int64_t)((uint64_t)item->start_ns + fields[FIELD_LENGTH]);
    item->order += unzigzag(fields[FIELD_ORDER]);
    reader->notes = (uh_span){at, fields[FIELD_NOTES_SIZE]};
    reader->cursor.at = at + reader->notes.size;
}
