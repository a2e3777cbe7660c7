#include "import/sorter.h"

#include "import/error.h"
#include "import/run.h"
#include "import/scratch.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    PROGRESS_INTERVAL = 1 << 16 /* items */
};

struct uh_sorter {
    pthread_mutex_t lock;
    int fd; /* -1 until the first spill */
    uint64_t size;
    uint64_t item_count;
    GArray *runs; /* uh_run */
};

/* The readers that have an item, as a binary heap with the first of those items on top. */
typedef struct merge {
    const uh_sorter *sorter;
    const uh_stage *stage;
    uh_buffer notes;
    uh_run_reader **heap;
    size_t count;
} merge;

uh_sorter *uh_sorter_new(void)
{
    uh_sorter *sorter = g_new0(uh_sorter, 1);
    pthread_mutex_init(&sorter->lock, NULL);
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

static bool precedes(const uh_run_reader *a, const uh_run_reader *b)
{
    if (a->item.track != b->item.track)
        return a->item.track < b->item.track;
    return uh_item_earlier(&a->item, &b->item);
}

static void sift_down(merge *m, size_t place)
{
    uh_run_reader *reader = m->heap[place];
    for (size_t child; (child = 2 * place + 1) < m->count; place = child) {
        child += child + 1 < m->count && precedes(m->heap[child + 1], m->heap[child]);
        if (precedes(reader, m->heap[child]))
            break;
        m->heap[place] = m->heap[child];
    }
    m->heap[place] = reader;
}

static bool succeeded(int code, GError **error)
{
    return code == 0 || uh_scratch_fail(error, code);
}

static bool start_merge(merge *m, uh_run_reader *readers, GError **error)
{
    for (size_t i = 0; i < m->count; i++) {
        readers[i].rest = g_array_index(m->sorter->runs, uh_run, i);
        if (!succeeded(uh_run_step(&readers[i], m->sorter->fd), error))
            return false;
        m->heap[i] = &readers[i];
    }
    for (size_t place = m->count / 2; place-- > 0;)
        sift_down(m, place);
    return true;
}

static bool visit_all(merge *m, uh_item_visitor *visit, void *context, GError **error)
{
    int fd = m->sorter->fd;
    for (uint64_t visited = 0; m->count > 0; visited++) {
        if (visited % PROGRESS_INTERVAL == 0)
            uh_stage_report(m->stage, (double)visited / (double)m->sorter->item_count);

        uh_run_reader *first = m->heap[0];
        uh_span notes = {0};
        if (first->notes_size && !succeeded(uh_run_notes(first, fd, &m->notes, &notes), error))
            return false;
        if (!visit(context, &first->item, notes, error))
            return false;

        if (first->rest.begin == first->rest.end)
            m->heap[0] = m->heap[--m->count];
        else if (!succeeded(uh_run_step(first, fd), error))
            return false;
        sift_down(m, 0);
    }
    return true;
}

bool uh_sorter_drain(uh_sorter *sorter, uh_item_visitor *visit, void *context,
                     const uh_stage *stage, GError **error)
{
    size_t count = sorter->runs->len;
    g_autofree uh_run_reader *readers = g_new0(uh_run_reader, count);
    g_autofree uh_run_reader **heap = g_new(uh_run_reader *, count);
    merge m = {.sorter = sorter, .stage = stage, .heap = heap, .count = count};
    bool drained = start_merge(&m, readers, error) && visit_all(&m, visit, context, error);
    uh_buffer_free(&m.notes);
    return drained;
}
