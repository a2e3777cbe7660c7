/* Each state of the trace is a copy of the one before, and shares with it all that has not changed.
 * A track's blocks go on a shelf with room to spare, past those that earlier states can see. */
#include "reader/follower.h"

#include "reader/definitions.h"
#include "reader/summaries.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>

enum {
    SUMMARIES_PER_PAGE = 4096,
    SILENCE_S = 10, /* after which a writer that cannot be seen is taken to have gone */
};

/* Where a track points once it has grown. Both are boxes that count their references. */
typedef struct shelf {
    uh_block *blocks;
    uh_run *runs;
} shelf;

struct uh_follower {
    uh_trace *latest;
    bool given;       /* the caller has had it */
    uint64_t offset;  /* of the next block */
    GArray *shelves;  /* by track */
    GPtrArray *pages; /* boxes of summaries, which never move */
    size_t summaries;
    uh_supplier supplier; /* zeroed if the trace has a writer of its own */
};

bool uh_is_fresh(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && time(nullptr) - status.st_mtime < SILENCE_S;
}

/* Linux grants a read lease only on a file that nobody has open for writing, and only to its owner.
 * That needs nothing of the writer, which may be any program. */
bool uh_has_writer(int fd)
{
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY) /* a temporary copy of our own */
        return false;
    fcntl(fd, F_SETSIG, SIGURG); /* in place of SIGIO, which would kill us if a writer came now */
    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
        fcntl(fd, F_SETLEASE, F_UNLCK);
        return false;
    }
    return errno == EAGAIN || uh_is_fresh(fd);
}

static uint64_t size_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static void release(void *box)
{
    if (box)
        g_atomic_rc_box_release(box);
}

static void clear_shelf(void *item)
{
    const shelf *s = item;
    release(s->blocks);
    release(s->runs);
}

uh_follower *uh_follow(uh_trace *trace)
{
    uh_follower *f = g_new(uh_follower, 1);
    *f = (uh_follower){trace, .offset = MAX(trace->size, UH_FILE_HEADER_SIZE),
                       .shelves = g_array_new(FALSE, TRUE, sizeof(shelf)),
                       .pages = g_ptr_array_new_with_free_func(release)};
    g_array_set_clear_func(f->shelves, clear_shelf);
    trace->growing =
        !trace->contents.has_end && (uh_has_writer(trace->fd) || size_of(trace->fd) != trace->size);

    /* A last block that is cut off is only yet to come. */
    GArray *holes = trace->contents.holes;
    for (guint i = 0; trace->growing && i < holes->len; i++) {
        const uh_hole *hole = &g_array_index(holes, uh_hole, i);
        if (hole->offset + hole->size == trace->size) {
            f->offset = hole->offset;
            g_array_remove_index(holes, i);
        }
    }
    return f;
}

uh_follower *uh_follow_supplied(uh_trace *trace, uh_supplier supplier)
{
    uh_follower *f = uh_follow(trace);
    f->supplier = supplier;
    trace->growing = true;
    return f;
}

void uh_follower_free(uh_follower *follower)
{
    if (follower->supplier.free)
        follower->supplier.free(follower->supplier.context);
    g_array_unref(follower->shelves);
    g_ptr_array_unref(follower->pages);
    uh_trace_close(follower->latest);
    g_free(follower);
}

static shelf *shelf_of(uh_follower *f, uint32_t track)
{
    if (track >= f->shelves->len)
        g_array_set_size(f->shelves, track + 1);
    return &g_array_index(f->shelves, shelf, track);
}

/* Gives a track a copy of its runs, with room for more, that no earlier state can see. */
static uh_run *renew_runs(shelf *s, uh_track *track, size_t more)
{
    uh_run *runs = g_atomic_rc_box_alloc((track->summarised_count + more + 1) * sizeof *runs);
    if (track->summarised_count > 0)
        memcpy(runs, track->summarised, track->summarised_count * sizeof *runs);
    release(s->runs);
    track->summarised = s->runs = runs;
    return runs;
}

static void enlarge(shelf *s, uh_track *track)
{
    size_t count = track->block_count;
    uh_block *blocks = g_atomic_rc_box_alloc((count + count / 2 + 1) * sizeof *blocks);
    if (track->blocks)
        memcpy(blocks, track->blocks, count * sizeof *blocks);
    uh_run *runs = renew_runs(s, track, 0);
    for (size_t i = 0; i < track->summarised_count; i++) {
        runs[i].first = blocks + (runs[i].first - track->blocks);
        runs[i].end = blocks + (runs[i].end - track->blocks);
    }
    release(s->blocks);
    track->blocks = s->blocks = blocks;
}

static void add_block(uh_follower *f, uh_trace *trace, const uh_block *block)
{
    uh_track *track = uh_track_at(trace, uh_need_track(trace, block->track) ? block->track : 0);
    const uh_block *last =
        track->block_count > 0 ? &track->blocks[track->block_count - 1] : nullptr;
    if (!uh_trace_admit(trace, block, last))
        return;
    if (last)
        uh_trace_note_loss(trace, last, block);
    shelf *s = shelf_of(f, block->track);
    if (!s->blocks || g_atomic_rc_box_get_size(s->blocks) == track->block_count * sizeof *block)
        enlarge(s, track);
    s->blocks[track->block_count++] = *block;
}

static const uh_block *keep_summary(uh_follower *f, const uh_block *summary)
{
    size_t place = f->summaries++ % SUMMARIES_PER_PAGE;
    if (place == 0)
        g_ptr_array_add(f->pages, g_atomic_rc_box_alloc(SUMMARIES_PER_PAGE * sizeof *summary));
    uh_block *page = g_ptr_array_index(f->pages, f->pages->len - 1);
    page[place] = *summary;
    return &page[place];
}

static bool precedes(const uh_run *a, const uh_run *b)
{
    return a->first < b->first || (a->first == b->first && a->end > b->end);
}

/* A new run's place is near the end, before only the finer ones that it spans. */
static void add_runs(uh_follower *f, shelf *s, uh_track *track, const uh_run *news, size_t count)
{
    uh_run *runs = renew_runs(s, track, count);
    for (size_t i = 0; i < count; i++) {
        size_t place = track->summarised_count++;
        for (; place > 0 && precedes(&news[i], &runs[place - 1]); place--)
            runs[place] = runs[place - 1];
        runs[place] = (uh_run){news[i].first, news[i].end, keep_summary(f, news[i].summary)};
    }
}

/* They are placed as if they were the trace's only ones, and then merged with the rest. */
static void add_summaries(uh_follower *f, uh_trace *trace, GArray *summaries)
{
    g_autoptr(GArray) tracks = g_array_copy(trace->tracks);
    uh_trace bare = {.tracks = tracks, .contents.summaries = summaries};
    for (guint id = 0; id < tracks->len; id++)
        uh_track_at(&bare, id)->summarised_count = 0;
    uh_place_summaries(&bare);
    for (guint id = 0; id < tracks->len; id++) {
        const uh_track *placed = uh_track_at(&bare, id);
        if (placed->summarised_count > 0)
            add_runs(f, shelf_of(f, id), uh_track_at(trace, id), placed->summarised,
                     placed->summarised_count);
    }
    g_array_unref(bare.summarised);
}

static void hold(GPtrArray *boxes, void *box)
{
    if (box)
        g_ptr_array_add(boxes, g_atomic_rc_box_acquire(box));
}

static GPtrArray *hold_all(const uh_follower *f)
{
    GPtrArray *boxes = g_ptr_array_new_with_free_func(release);
    for (guint i = 0; i < f->shelves->len; i++) {
        hold(boxes, g_array_index(f->shelves, shelf, i).blocks);
        hold(boxes, g_array_index(f->shelves, shelf, i).runs);
    }
    for (guint i = 0; i < f->pages->len; i++)
        hold(boxes, g_ptr_array_index(f->pages, i));
    return boxes;
}

static void unshare_array(GArray **array)
{
    GArray *own = g_array_copy(*array);
    g_array_unref(*array);
    *array = own;
}

static uh_trace *grown(uh_follower *f, const uh_contents *news, uint64_t size)
{
    uh_trace *trace = uh_trace_copy(f->latest);
    trace->size = size;
    unshare_array(&trace->tracks);
    if (news->definitions->len > 0) {
        GArray **defined[] = {&trace->processes, &trace->sites,    &trace->labels,
                              &trace->tallies,   &trace->settings, &trace->heaps};
        for (size_t i = 0; i < UH_COUNT(defined); i++)
            unshare_array(defined[i]);
        uh_apply_definitions(trace, news->definitions);
    }
    g_array_append_vals(trace->contents.holes, news->holes->data, news->holes->len);
    for (guint i = 0; i < news->blocks->len; i++)
        add_block(f, trace, &g_array_index(news->blocks, uh_block, i));
    add_summaries(f, trace, news->summaries);
    if (news->memory->len > 0) {
        unshare_array(&trace->contents.memory);
        g_array_append_vals(trace->contents.memory, news->memory->data, news->memory->len);
        uh_trace_admit_memory(trace, f->latest->contents.memory->len);
    }
    g_ptr_array_unref(trace->shelves);
    trace->shelves = hold_all(f);
    return trace;
}

static void replace_latest(uh_follower *f, uh_trace *trace)
{
    uh_trace_close(f->latest);
    f->latest = trace;
    f->given = false;
}

/* Returns whether more may come. */
static bool read_on(uh_follower *f)
{
    int fd = f->latest->fd;
    bool is_written =
        f->supplier.supply ? f->supplier.supply(f->supplier.context) : uh_has_writer(fd);
    uint64_t size = size_of(fd);
    if (size < f->latest->size || !is_written)
        return false;
    if (size <= f->offset)
        return true;
    uint64_t offset = f->offset;
    uh_contents news = uh_contents_read_on(fd, &f->offset, size);
    bool ended = news.has_end;
    if (!ended && f->offset > offset)
        replace_latest(f, grown(f, &news, f->offset));
    uh_contents_free(&news);
    return !ended;
}

static uh_trace *open_last(const uh_follower *f)
{
    return f->supplier.conclude ? f->supplier.conclude(f->supplier.context)
                                : uh_trace_open(fcntl(f->latest->fd, F_DUPFD_CLOEXEC, 0), nullptr);
}

uh_trace *uh_follower_poll(uh_follower *follower)
{
    if (follower->latest->growing && !read_on(follower)) {
        uh_trace *last = open_last(follower);
        if (!last) {
            last = uh_trace_copy(follower->latest);
            last->growing = false;
        }
        g_array_set_size(follower->shelves, 0);
        replace_latest(follower, last);
    }
    uh_trace *trace = follower->given ? nullptr : uh_trace_copy(follower->latest);
    follower->given = true;
    return trace;
}
