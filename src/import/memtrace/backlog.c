/* A deed is a moment, with its kind and heap for a site and its other numbers for notes. */
#include "import/memtrace/backlog.h"

enum {
    KINDS = UH_HEAP_FREES + 1,
    MOST_NUMBERS = 4,
};

static void add(uh_deed_backlog *backlog, const uh_heap_deed *deed)
{
    uint8_t numbers[MOST_NUMBERS * UH_VARINT_MAX];
    uint8_t *end = uh_store_varint(numbers, deed->key);
    if (deed->kind == UH_HEAP_ALLOCATES) {
        end = uh_store_varint(end, deed->origin);
        end = uh_store_varint(end, deed->size);
        end = uh_store_varint(end, deed->samples);
    }
    uh_item item = {deed->time, deed->time, backlog->count++,
                    .site = deed->heap * KINDS + deed->kind, .kind = UH_ITEM_MOMENT};
    uh_batch_add(&backlog->batch, item, (uh_span){numbers, (size_t)(end - numbers)});
}

bool uh_deed_backlog_add(uh_deed_backlog *backlog, const uh_heap_deed *deeds, size_t count,
                         GError **error)
{
    if (!backlog->batch.sorter)
        backlog->batch.sorter = uh_sorter_new();
    for (size_t i = 0; i < count; i++)
        add(backlog, &deeds[i]);
    return uh_batch_spill_if_full(&backlog->batch, error);
}

static bool hand_over(void *keeper, const uh_item *item, uh_span notes, GError **)
{
    uh_cursor numbers = uh_cursor_over(notes);
    uh_heap_deed deed = {item->start_ns, uh_take_varint(&numbers), item->site % KINDS,
                         .heap = item->site / KINDS};
    if (deed.kind == UH_HEAP_ALLOCATES) {
        deed.origin = (uint32_t)uh_take_varint(&numbers);
        deed.size = uh_take_varint(&numbers);
        deed.samples = uh_take_varint(&numbers);
    } else {
        deed.new_key = deed.key;
    }
    uh_bookkeeper_add(keeper, &deed);
    return true;
}

bool uh_deed_backlog_settle(uh_deed_backlog *backlog, uh_bookkeeper *keeper, const uh_stage *stage,
                            GError **error)
{
    uh_batch *batch = &backlog->batch;
    bool settled =
        !batch->sorter || (uh_batch_spill(batch, error) &&
                           uh_sorter_drain(batch->sorter, hand_over, keeper, stage, error));
    g_clear_pointer(&batch->sorter, uh_sorter_free);
    return settled;
}

void uh_deed_backlog_free(uh_deed_backlog *backlog)
{
    g_clear_pointer(&backlog->batch.sorter, uh_sorter_free);
    uh_batch_free(&backlog->batch);
}
