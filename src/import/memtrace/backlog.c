/* A deed is a moment, with its kind and heap for a site and its other numbers for notes. */
#include "import/memtrace/backlog.h"

enum {
    KINDS = UH_HEAP_FREES + 1,
    MOST_NUMBERS = 4,
};

typedef struct handful {
    uh_bookkeeper *keeper;
    size_t count;
    uh_heap_deed deeds[1024];
} handful;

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

static void hand_over(handful *h)
{
    uh_bookkeeper_add(h->keeper, h->deeds, h->count);
    h->count = 0;
}

static bool gather(void *context, const uh_item *item, uh_span notes, GError **)
{
    handful *h = context;
    uh_cursor numbers = uh_cursor_over(notes);
    uh_heap_deed *deed = &h->deeds[h->count++];
    *deed = (uh_heap_deed){item->start_ns, uh_take_varint(&numbers), item->site % KINDS,
                           .heap = item->site / KINDS};
    if (deed->kind == UH_HEAP_ALLOCATES) {
        deed->origin = (uint32_t)uh_take_varint(&numbers);
        deed->size = uh_take_varint(&numbers);
        deed->samples = uh_take_varint(&numbers);
    } else {
        deed->new_key = deed->key;
    }
    if (h->count == UH_COUNT(h->deeds))
        hand_over(h);
    return true;
}

bool uh_deed_backlog_settle(uh_deed_backlog *backlog, uh_bookkeeper *keeper, const uh_stage *stage,
                            GError **error)
{
    uh_batch *batch = &backlog->batch;
    if (!batch->sorter)
        return true;
    handful h = {.keeper = keeper};
    bool settled =
        uh_batch_spill(batch, error) && uh_sorter_drain(batch->sorter, gather, &h, stage, error);
    hand_over(&h);
    g_clear_pointer(&batch->sorter, uh_sorter_free);
    return settled;
}

void uh_deed_backlog_free(uh_deed_backlog *backlog)
{
    g_clear_pointer(&backlog->batch.sorter, uh_sorter_free);
    uh_batch_free(&backlog->batch);
}
