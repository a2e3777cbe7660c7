/* An item is stored as the sizes of its fields, four bits each, then the fields, then its notes.
 * Unlike varints, that can be written and read without a branch. */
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
        return (uh_span){};
    uh_cursor cursor = {notes.data + item->notes - 1, notes.data + notes.size, false};
    return uh_take_span(&cursor);
}

void uh_run_pack(const uh_item *items, size_t count, uh_span notes, uh_buffer *packed)
{
    uint8_t *at = uh_buffer_reserve(packed, count * MAX_ITEM_SIZE + notes.size);
    if (!at)
        return;
    const uh_item *previous = &(uh_item){};
    for (const uh_item *item = items; item < items + count; previous = item++)
        at = store_item(at, item, previous, notes_of(item, notes));
    packed->size = (size_t)(at - packed->data);
}

static int read_stretch(int fd, uh_run stretch, uint8_t *data)
{
    size_t size = stretch.end - stretch.begin;
    ssize_t count = pread(fd, data, size, (off_t)stretch.begin);
    return count == (ssize_t)size ? 0 : count < 0 ? errno : EIO;
}

static void load_item(uh_run_reader *reader)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};

    uint64_t fields[FIELD_COUNT];
    const uint8_t *header = reader->window + (reader->rest.begin - reader->loaded.begin);
    uint32_t sizes = uh_load_u32(header);
    const uint8_t *at = header + ITEM_HEADER_SIZE;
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
    item->notes = (uint32_t)fields[FIELD_NOTES_SIZE];
    reader->rest.begin += (size_t)(at - header) + item->notes;
}

int uh_run_step(uh_run_reader *reader, int fd)
{
    uh_run rest = reader->rest;
    if (MIN(rest.begin + MAX_ITEM_SIZE, rest.end) > reader->loaded.end) {
        reader->loaded = (uh_run){rest.begin, MIN(rest.begin + UH_RUN_WINDOW, rest.end)};
        int code = read_stretch(fd, reader->loaded, reader->window);
        if (code)
            return code;
    }
    load_item(reader);
    return 0;
}

int uh_run_copy_notes(const uh_run_reader *reader, int fd, uh_buffer *notes)
{
    size_t size = reader->item.notes;
    uint8_t *copy = uh_buffer_reserve(notes, size);
    if (!copy)
        return ENOMEM;
    notes->size += size;

    uh_run stretch = {reader->rest.begin - size, reader->rest.begin};
    if (stretch.end > reader->loaded.end)
        return read_stretch(fd, stretch, copy);
    memcpy(copy, reader->window + (stretch.begin - reader->loaded.begin), size);
    return 0;
}
