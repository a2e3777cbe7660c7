#include "query/search/subset.h"

uh_selection uh_select_notes(uh_trace *trace, uh_window window, const bool *tracks, uint32_t kinds)
{
    uh_selection selection = uh_select(trace, window, tracks);
    gint kept = 0;
    for (guint i = 0; i < selection.blocks->len; i++) {
        const uh_block *block = uh_selected_block(&selection, i);
        if (block->notes & kinds)
            selection.blocks->pdata[kept++] = (gpointer)block;
        else
            selection.zones -= block->zones;
    }
    g_ptr_array_set_size(selection.blocks, kept);
    return selection;
}

typedef struct subset {
    const uint32_t *indices;
    uh_visit *visit;
    void *context;
} subset;

static void visit_member(void *context, unsigned worker, size_t index, const uh_walk *walk)
{
    const subset *s = context;
    s->visit(s->context, worker, s->indices[index], walk);
}

void uh_scan_subset(const uh_selection *selection, const uint32_t *indices, size_t count,
                    uh_visit *visit, void *context)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(blocks, (gpointer)uh_selected_block(selection, indices[i]));
    uh_selection part = *selection;
    part.blocks = blocks;
    uh_scan(&part, 1, uh_worker_count(), visit_member, &(subset){indices, visit, context});
}
