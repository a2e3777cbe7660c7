#include "reader/contents.h"

#include "reader/codec.h"

#include <unistd.h>

enum {
    SEARCH_CHUNK = 1 << 16
};

/* Where a block's definitions start in the contents. */
typedef struct bookmark {
    uint64_t offset;
    guint definitions;
} bookmark;

typedef struct search {
    int fd;
    uint64_t size;
    bool growing;
    uh_loader loader;
    uh_contents contents;
    GArray *bookmarks;
} search;

static void add_definitions(search *s, const uh_columns *columns)
{
    uh_span records = columns->of[UH_COLUMN_RECORDS];
    g_byte_array_append(s->contents.definitions, records.data, (guint)records.size);
}

static uint64_t link_of(const uh_columns *columns)
{
    uh_span link = columns->of[UH_COLUMN_LINK];
    return link.size == sizeof(uint64_t) ? uh_load_u64(link.data) : UINT64_MAX;
}

static bool load_at(search *s, uint64_t offset, uh_block_kind kind, uh_columns *columns)
{
    uh_block block;
    return uh_load_header(s->fd, offset, &block) && block.kind == kind &&
           uh_load_columns(&s->loader, s->fd, &block, columns);
}

/* These are only listed: their payload is checked when a query reads it. */
static bool list_block(search *s, const uh_block *block)
{
    if (block->kind == UH_BLOCK_EVENTS)
        g_array_append_val(s->contents.blocks, *block);
    else if (uh_is_summary(block))
        g_array_append_val(s->contents.summaries, *block);
    else if (block->kind == UH_BLOCK_MEMORY || block->kind == UH_BLOCK_STACKS)
        g_array_append_val(s->contents.memory, *block);
    else
        return false;
    return true;
}

static bool add_index(search *s, uint64_t offset)
{
    uh_columns columns;
    if (!load_at(s, offset, UH_BLOCK_INDEX, &columns))
        return false;
    add_definitions(s, &columns);
    uh_cursor entries = uh_cursor_over(columns.of[UH_COLUMN_ENTRIES]);
    for (uh_block block = {}; uh_take_entry(&entries, &block);) {
        if (block.offset >= offset || uh_block_end(&block) > offset)
            return false;
        list_block(s, &block);
    }
    return !entries.failed;
}

/* Follows the links from the end block back to the first index block, then reads them forward. */
static bool read_indexes(search *s)
{
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t offset = s->size - UH_END_BLOCK_SIZE;
    for (uh_block_kind kind = UH_BLOCK_END; offset != 0; kind = UH_BLOCK_INDEX) {
        uh_columns columns;
        if (!load_at(s, offset, kind, &columns) || link_of(&columns) >= offset)
            return false;
        if (kind == UH_BLOCK_INDEX)
            g_array_append_val(chain, offset);
        offset = link_of(&columns);
    }
    for (guint i = chain->len; i > 0; i--) {
        if (!add_index(s, g_array_index(chain, uint64_t, i - 1)))
            return false;
    }
    return chain->len > 0;
}

/* The offset of the first sound header at or after `offset`, or the file's size. */
static uint64_t find_header(const search *s, uint64_t offset)
{
    g_autofree uint8_t *chunk = g_malloc(SEARCH_CHUNK + UH_BLOCK_HEADER_SIZE);
    for (; offset < s->size; offset += SEARCH_CHUNK) {
        ssize_t size = pread(s->fd, chunk, SEARCH_CHUNK + UH_BLOCK_HEADER_SIZE, (off_t)offset);
        for (ssize_t i = 0; i + UH_BLOCK_HEADER_SIZE <= size; i++) {
            uh_block block;
            if (chunk[i] == (uint8_t)UH_BLOCK_SYNC[0] && uh_block_parse(chunk + i, &block))
                return MIN(offset + (uint64_t)i, s->size);
        }
    }
    return s->size;
}

/* An index block repeats all definitions since the one before it, and so takes their place. */
static void forget_definitions_after(search *s, uint64_t offset)
{
    while (s->bookmarks->len > 0) {
        bookmark last = g_array_index(s->bookmarks, bookmark, s->bookmarks->len - 1);
        if (last.offset <= offset)
            break;
        g_byte_array_set_size(s->contents.definitions, last.definitions);
        g_array_set_size(s->bookmarks, s->bookmarks->len - 1);
    }
}

static bool add_block(search *s, const uh_block *block)
{
    if (s->growing && !uh_load_stored(&s->loader, s->fd, block))
        return false;
    /* An index only repeats what has been seen already. */
    if (list_block(s, block) || (s->growing && block->kind == UH_BLOCK_INDEX))
        return true;
    s->contents.has_end |= block->kind == UH_BLOCK_END;
    if (block->kind != UH_BLOCK_DEFINITIONS && block->kind != UH_BLOCK_INDEX)
        return uh_load_stored(&s->loader, s->fd, block);

    uh_columns columns;
    if (!uh_load_columns(&s->loader, s->fd, block, &columns))
        return false;
    if (block->kind == UH_BLOCK_INDEX)
        forget_definitions_after(s, link_of(&columns));
    bookmark mark = {block->offset, s->contents.definitions->len};
    g_array_append_val(s->bookmarks, mark);
    add_definitions(s, &columns);
    return true;
}

/* Returns the offset at which it has stopped. */
static uint64_t go_through(search *s, uint64_t offset)
{
    g_byte_array_set_size(s->contents.definitions, 0);
    g_array_set_size(s->contents.blocks, 0);
    g_array_set_size(s->contents.summaries, 0);
    g_array_set_size(s->contents.memory, 0);
    for (uint64_t previous = offset; offset < s->size;) {
        uh_block block;
        bool has_header = uh_load_header(s->fd, offset, &block);
        if (has_header && uh_block_end(&block) <= s->size && add_block(s, &block)) {
            previous = offset + 1;
            offset = uh_block_end(&block);
            continue;
        }
        if (s->growing && has_header && uh_block_end(&block) > s->size)
            break;
        /* If bytes have gone missing from the last block, the next one starts before its end. */
        uint64_t next = find_header(s, previous);
        if (next == offset)
            next = find_header(s, offset + 1);
        if (s->growing && next == s->size) /* the rest is yet to come, or its end is */
            break;
        uh_hole hole = {offset, next - offset, !has_header || next != uh_block_end(&block)};
        if (next > offset)
            g_array_append_val(s->contents.holes, hole);
        previous = next + 1;
        offset = next;
    }
    return offset;
}

static search begin_search(int fd, uint64_t size, bool growing)
{
    search s = {fd, size, growing, .bookmarks = g_array_new(FALSE, FALSE, sizeof(bookmark))};
    s.contents.definitions = g_byte_array_new();
    s.contents.blocks = g_array_sized_new(FALSE, FALSE, sizeof(uh_block), 1); /* never NULL data */
    s.contents.summaries = g_array_new(FALSE, FALSE, sizeof(uh_block));
    s.contents.memory = g_array_new(FALSE, FALSE, sizeof(uh_block));
    s.contents.holes = g_array_new(FALSE, FALSE, sizeof(uh_hole));
    return s;
}

static uh_contents end_search(search *s)
{
    g_array_unref(s->bookmarks);
    uh_loader_free(&s->loader);
    return s->contents;
}

uh_contents uh_contents_read(int fd, uint64_t size, bool use_index)
{
    search s = begin_search(fd, size, false);
    s.contents.indexed = use_index && size > UH_END_BLOCK_SIZE && read_indexes(&s);
    s.contents.has_end = s.contents.indexed;
    if (!s.contents.indexed)
        go_through(&s, UH_FILE_HEADER_SIZE);
    return end_search(&s);
}

uh_contents uh_contents_read_on(int fd, uint64_t *offset, uint64_t size)
{
    search s = begin_search(fd, size, true);
    *offset = go_through(&s, *offset);
    return end_search(&s);
}

uh_contents uh_contents_copy(const uh_contents *contents)
{
    uh_contents copy = *contents;
    g_byte_array_ref(copy.definitions);
    g_array_ref(copy.blocks);
    g_array_ref(copy.summaries);
    g_array_ref(copy.memory);
    copy.holes = g_array_copy(contents->holes);
    return copy;
}

void uh_contents_free(uh_contents *contents)
{
    g_byte_array_unref(contents->definitions);
    g_array_unref(contents->blocks);
    g_array_unref(contents->summaries);
    g_array_unref(contents->memory);
    g_array_unref(contents->holes);
}
