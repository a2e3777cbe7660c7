#include "reader/rewrite.h"

#include "reader/codec.h"

static int by_offset(gconstpointer a, gconstpointer b)
{
    const uh_block *left = *(const uh_block *const *)a;
    const uh_block *right = *(const uh_block *const *)b;
    return uh_order((int64_t)left->offset, (int64_t)right->offset);
}

static void copy_definitions(const uh_trace *trace, uh_writer *writer)
{
    const GByteArray *definitions = trace->contents.definitions;
    uh_cursor cursor = uh_cursor_over((uh_span){definitions->data, definitions->len});
    for (uh_record record; uh_take_record(&cursor, &record);) {
        if (record.kind != UH_RECORD_GAP && record.kind != UH_RECORD_FINISH)
            uh_writer_define(writer, &record);
    }
}

static void copy_blocks(uh_trace *trace, uh_writer *writer)
{
    GArray *by_track = trace->contents.blocks;
    g_autoptr(GPtrArray) blocks = g_ptr_array_sized_new(by_track->len);
    for (guint i = 0; i < by_track->len; i++)
        g_ptr_array_add(blocks, &g_array_index(by_track, uh_block, i));
    g_ptr_array_sort(blocks, by_offset);

    uh_loader loader = {0};
    for (guint i = 0; i < blocks->len && !uh_writer_error(writer); i++) {
        const uh_block *block = g_ptr_array_index(blocks, i);
        uh_columns columns;
        if (uh_load_columns(&loader, trace->fd, block, &columns))
            uh_writer_add_block(writer, *block, &columns);
        else
            uh_trace_note_damage(trace, block);
        if (trace->progress)
            trace->progress((double)i / blocks->len);
    }
    uh_loader_free(&loader);
}

int uh_rewrite(uh_trace *trace, uh_writer *writer)
{
    copy_definitions(trace, writer);
    copy_blocks(trace, writer);
    for (guint i = 0; i < trace->gaps->len; i++)
        uh_writer_define(writer,
                         &(uh_record){UH_RECORD_GAP, .gap = g_array_index(trace->gaps, uh_gap, i)});
    return uh_writer_finish(writer, (struct uh_finish_record){uh_trace_complete(trace),
                                                              trace->duration_ns, trace->signal});
}
