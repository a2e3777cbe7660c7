#include "import/merge.h"

#include <glib.h>
#include <pthread.h>

enum {
    PARCELS = 4,
    PARCEL_NOTE_BYTES = 256 << 10,
};

struct uh_merge {
    GThread *thread;

    /* The thread's own. The heap has the readers that have an item, with the first item on top. */
    int fd;
    int error;
    uh_run_reader *readers;
    uh_run_reader **heap;
    size_t count;

    /* The parcels are a ring. The thread fills none that the caller holds or has yet to take. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t filled;
    uint64_t taken;
    bool over; /* one side has stopped */
    uh_parcel parcels[PARCELS];
};

static bool precedes(const uh_run_reader *a, const uh_run_reader *b)
{
    if (a->item.track != b->item.track)
        return a->item.track < b->item.track;
    return uh_item_earlier(&a->item, &b->item);
}

static void sift_down(uh_run_reader **heap, size_t count, size_t place)
{
    uh_run_reader *reader = heap[place];
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        if (child + 1 < count)
            child += precedes(heap[child + 1], heap[child]);
        if (precedes(reader, heap[child]))
            break;
        heap[place] = heap[child];
    }
    heap[place] = reader;
}

static int build_heap(uh_merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        merge->heap[i] = &merge->readers[i];
        int code = uh_run_step(merge->heap[i], merge->fd);
        if (code)
            return code;
    }
    for (size_t place = merge->count / 2; place-- > 0;)
        sift_down(merge->heap, merge->count, place);
    return 0;
}

static int fill(uh_merge *merge, uh_parcel *parcel)
{
    parcel->count = 0;
    parcel->notes.size = 0;
    while (merge->count > 0 && parcel->count < UH_PARCEL_ITEMS &&
           parcel->notes.size < PARCEL_NOTE_BYTES) {
        uh_run_reader *first = merge->heap[0];
        parcel->items[parcel->count++] = first->item;
        int code = first->item.notes ? uh_run_copy_notes(first, merge->fd, &parcel->notes) : 0;
        if (code)
            return code;

        if (first->rest.begin == first->rest.end)
            merge->heap[0] = merge->heap[--merge->count];
        else if ((code = uh_run_step(first, merge->fd)))
            return code;
        sift_down(merge->heap, merge->count, 0);
    }
    return 0;
}

/* Passes on a parcel and waits for room for another. Returns false if the caller has stopped. */
static bool deliver(uh_merge *merge)
{
    pthread_mutex_lock(&merge->lock);
    merge->filled++;
    pthread_cond_signal(&merge->changed);
    while (merge->filled - merge->taken == PARCELS - 1 && !merge->over)
        pthread_cond_wait(&merge->changed, &merge->lock);
    bool wanted = !merge->over;
    pthread_mutex_unlock(&merge->lock);
    return wanted;
}

static void declare_over(uh_merge *merge)
{
    pthread_mutex_lock(&merge->lock);
    merge->over = true;
    pthread_cond_signal(&merge->changed);
    pthread_mutex_unlock(&merge->lock);
}

static void *work(void *context)
{
    uh_merge *merge = context;
    merge->error = build_heap(merge);
    while (!merge->error && merge->count > 0) {
        merge->error = fill(merge, &merge->parcels[merge->filled % PARCELS]);
        if (!merge->error && !deliver(merge))
            break;
    }
    declare_over(merge);
    return nullptr;
}

uh_merge *uh_merge_start(int fd, const uh_run *runs, size_t count)
{
    uh_merge *merge = g_new0(uh_merge, 1);
    merge->fd = fd;
    merge->readers = g_new0(uh_run_reader, count);
    merge->heap = g_new(uh_run_reader *, count);
    merge->count = count;
    for (size_t i = 0; i < count; i++)
        merge->readers[i].rest = runs[i];
    pthread_mutex_init(&merge->lock, nullptr);
    pthread_cond_init(&merge->changed, nullptr);
    merge->thread = g_thread_new("merge", work, merge);
    return merge;
}

const uh_parcel *uh_merge_next(uh_merge *merge)
{
    pthread_mutex_lock(&merge->lock);
    while (merge->taken == merge->filled && !merge->over)
        pthread_cond_wait(&merge->changed, &merge->lock);
    const uh_parcel *parcel =
        merge->taken < merge->filled ? &merge->parcels[merge->taken++ % PARCELS] : nullptr;
    pthread_cond_signal(&merge->changed);
    pthread_mutex_unlock(&merge->lock);
    return parcel;
}

int uh_merge_stop(uh_merge *merge)
{
    declare_over(merge);
    g_thread_join(merge->thread);
    int code = merge->error;

    for (size_t i = 0; i < PARCELS; i++)
        uh_buffer_free(&merge->parcels[i].notes);
    pthread_cond_destroy(&merge->changed);
    pthread_mutex_destroy(&merge->lock);
    g_free(merge->heap);
    g_free(merge->readers);
    g_free(merge);
    return code;
}
