#include "import/sorter.h"

#include "import/error.h"
#include "import/merge.h"
#include "import/scratch.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

struct uh_sorter {
    pthread_mutex_t lock;
    int fd; /* -1 until the first spill */
    uint64_t size;
    uint64_t item_count;
    GArray *runs; /* uh_run */
};

uh_sorter *uh_sorter_new(void)
{
    uh_sorter *sorter = g_new0(uh_sorter, 1);
    pthread_mutex_init(&sorter->lock, nullptr);
    sorter->fd = -1;
    sorter->runs = g_array_new(false, false, sizeof(uh_run));
    return sorter;
}

void uh_sorter_free(uh_sorter *sorter)
{
    if (sorter->fd >= 0)
        close(sorter->fd);
    g_array_unref(sorter->runs);
    pthread_mutex_destroy(&sorter->lock);
    g_free(sorter);
}

static bool append_run(uh_sorter *sorter, uh_span bytes, size_t item_count, GError **error)
{
    if (sorter->fd < 0 && (sorter->fd = uh_scratch_file(error)) < 0)
        return false;
    uh_run run = {sorter->size, sorter->size + bytes.size};
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count =
            pwrite(sorter->fd, bytes.data + done, bytes.size - done, (off_t)(run.begin + done));
        if (count < 0)
            return uh_scratch_fail(error, errno);
        done += (size_t)count;
    }
    sorter->size = run.end;
    sorter->item_count += item_count;
    g_array_append_val(sorter->runs, run);
    return true;
}

void uh_batch_grow(uh_batch *batch)
{
    /* Pages that are never touched cost nothing, so start with room to overshoot. */
    batch->capacity = 2 * MAX(batch->capacity, UH_BATCH_ITEMS);
    batch->items = g_renew(uh_item, batch->items, batch->capacity);
    batch->sorted = g_renew(uh_item, batch->sorted, batch->capacity);
}

bool uh_batch_spill(uh_batch *batch, GError **error)
{
    if (batch->count == 0)
        return true;
    if (batch->notes.failed)
        return uh_import_fail(error, "out of memory");
    uh_sort_items(batch->items, batch->sorted, batch->count);
    batch->packed.size = 0;
    uh_run_pack(batch->sorted, batch->count, uh_buffer_span(&batch->notes), &batch->packed);
    if (batch->packed.failed)
        return uh_import_fail(error, "out of memory");

    pthread_mutex_lock(&batch->sorter->lock);
    bool appended = append_run(batch->sorter, uh_buffer_span(&batch->packed), batch->count, error);
    pthread_mutex_unlock(&batch->sorter->lock);
    batch->count = 0;
    batch->notes.size = 0;
    return appended;
}

void uh_batch_free(uh_batch *batch)
{
    uh_buffer_free(&batch->notes);
    uh_buffer_free(&batch->packed);
    g_free(batch->items);
    g_free(batch->sorted);
}

static bool visit_parcel(const uh_parcel *parcel, uh_item_visitor *visit, void *context,
                         GError **error)
{
    uh_span notes = {parcel->notes.data, 0};
    for (const uh_item *item = parcel->items; item < parcel->items + parcel->count; item++) {
        if (notes.size)
            notes.data += notes.size;
        notes.size = item->notes;
        if (!visit(context, item, notes, error))
            return false;
    }
    return true;
}

bool uh_sorter_drain(uh_sorter *sorter, uh_item_visitor *visit, void *context,
                     const uh_stage *stage, GError **error)
{
    if (sorter->item_count == 0)
        return true;
    uh_merge *merge =
        uh_merge_start(sorter->fd, &g_array_index(sorter->runs, uh_run, 0), sorter->runs->len);
    uint64_t visited = 0;
    bool sound = true;
    for (const uh_parcel *parcel; sound && (parcel = uh_merge_next(merge));) {
        sound = visit_parcel(parcel, visit, context, error);
        visited += parcel->count;
        uh_stage_report(stage, (double)visited / (double)sorter->item_count);
    }
    int code = uh_merge_stop(merge);
    return sound && (code == 0 || uh_scratch_fail(error, code));
}
