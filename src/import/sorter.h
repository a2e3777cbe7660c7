/* The sorter, which puts any number of items in order in very little memory.
 *
 * Each thread fills a batch of its own and spills it, sorted, to the sorter's scratch file. When
 * all are done, one thread drains the sorter, which merges those runs. */
#ifndef UH_IMPORT_SORTER_H
#define UH_IMPORT_SORTER_H

#include "import/item.h"
#include "import/stage.h"

#include <glib.h>

enum {
    UH_BATCH_ITEMS = 96 << 10,
    UH_BATCH_NOTE_BYTES = 4 << 20,
};

typedef struct uh_sorter uh_sorter;

/* Zeroed but for its sorter, it is empty and ready. Setting `count` and `notes.size` back to what
 * they were takes out what has been added since. */
typedef struct uh_batch {
    uh_sorter *sorter;
    size_t count;
    uh_buffer notes;

    /* The batch's own. */
    uh_item *items;
    uh_item *sorted;
    size_t capacity;
    uh_buffer packed;
} uh_batch;

uh_sorter *uh_sorter_new(void);
void uh_sorter_free(uh_sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_sorter, uh_sorter_free)

/* Is given an item and its notes, which are valid only during the call. */
typedef bool uh_item_visitor(void *context, const uh_item *item, uh_span notes, GError **error);

/* Visits every item that was spilled, track by track and in order, until a visit fails. */
bool uh_sorter_drain(uh_sorter *sorter, uh_item_visitor *visit, void *context,
                     const uh_stage *stage, GError **error);

void uh_batch_grow(uh_batch *batch);

/* Returns the index of a new place, which must be filled or removed before the batch is spilled. A
 * batch may grow past full, until it suits the caller to spill. */
static inline size_t uh_batch_reserve(uh_batch *batch)
{
    if (batch->count == batch->capacity)
        uh_batch_grow(batch);
    return batch->count++;
}

/* Copies in an item and its notes. */
static inline void uh_batch_fill(uh_batch *batch, size_t place, uh_item item, uh_span notes)
{
    item.notes = notes.size ? (uint32_t)batch->notes.size + 1 : 0;
    batch->items[place] = item;
    if (notes.size)
        uh_put_span(&batch->notes, notes);
}

static inline void uh_batch_add(uh_batch *batch, uh_item item, uh_span notes)
{
    uh_batch_fill(batch, uh_batch_reserve(batch), item, notes);
}

/* Moves the last item to a place, in place of what was there. */
static inline void uh_batch_remove(uh_batch *batch, size_t place)
{
    batch->items[place] = batch->items[--batch->count];
}

static inline bool uh_batch_full(const uh_batch *batch)
{
    return batch->count >= UH_BATCH_ITEMS || batch->notes.size >= UH_BATCH_NOTE_BYTES;
}

/* Hands the items to the sorter, and leaves the batch empty. */
bool uh_batch_spill(uh_batch *batch, GError **error);

static inline bool uh_batch_spill_if_full(uh_batch *batch, GError **error)
{
    return !uh_batch_full(batch) || uh_batch_spill(batch, error);
}

/* Frees the memory, and drops any items that were not spilled. */
void uh_batch_free(uh_batch *batch);

#endif
