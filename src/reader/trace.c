#include "reader/trace.h"

#include "reader/definitions.h"
#include "reader/summaries.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr size_t MEMO_SIZE = 16 << 20;

/* Copies of a trace share its descriptor, memo and texts, and each holds references to the arrays.
 */
struct uh_kinship {
    pthread_mutex_t lock; /* also orders what GLib's reference counts free, for ThreadSanitizer */
    unsigned members;
};

static bool has_magic(uh_span head)
{
    return head.size > 0 &&
           memcmp(head.data, UH_FILE_MAGIC, MIN(head.size, UH_FILE_MAGIC_SIZE)) == 0;
}

bool uh_trace_recognise(uh_span head)
{
    if (has_magic(head))
        return true;
    /* If the start of the file is damaged, a block soon after it is as telling. */
    uh_block block;
    for (size_t i = 0; i + UH_BLOCK_HEADER_SIZE <= head.size; i++) {
        if (uh_block_parse(head.data + i, &block))
            return true;
    }
    return false;
}

/* Sets `*damaged` if the header is not one that any version writes. */
static bool check_header(int fd, bool *damaged, GError **error)
{
    enum {
        HIGHEST_VERSION_EVER = 255
    };
    uint8_t header[UH_FILE_HEADER_SIZE];
    if (pread(fd, header, sizeof header, 0) != sizeof header)
        return true;
    uint32_t version = uh_load_u32(header + UH_FILE_MAGIC_SIZE);
    *damaged = !has_magic((uh_span){header, sizeof header}) || version == 0 ||
               version > HIGHEST_VERSION_EVER;
    if (*damaged || version <= UH_FORMAT_VERSION)
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "the trace has format version %u, and this unhitch reads up to version %d; use a "
                "newer unhitch",
                version, UH_FORMAT_VERSION);
    return false;
}

/* Sorts the blocks by track, keeping their order, and points each track at its own. They may be the
 * most that a reader holds, so this is done in place. */
static void group_by_track(uh_trace *trace)
{
    uh_block *blocks = &g_array_index(trace->contents.blocks, uh_block, 0);
    g_autofree guint *next = g_new(guint, trace->tracks->len);
    guint count = 0;
    for (guint id = 0; id < trace->tracks->len; id++) {
        uh_track_at(trace, id)->blocks = blocks + count;
        next[id] = count;
        count += (guint)uh_track_at(trace, id)->block_count;
    }

    g_autofree guint *places = g_new(guint, count);
    for (guint i = 0; i < count; i++)
        places[i] = next[blocks[i].track]++;
    for (guint i = 0; i < count; i++) {
        for (guint place = places[i]; place != i; place = places[i]) {
            uh_block displaced = blocks[place];
            blocks[place] = blocks[i];
            blocks[i] = displaced;
            places[i] = places[place];
            places[place] = place;
        }
    }
}

bool uh_trace_admit(uh_trace *trace, const uh_block *block, const uh_block *last)
{
    bool real = block->track > 0 && block->track < trace->tracks->len &&
                (!last || block->begin_ns >= last->end_ns);
    uh_hole hole = {block->offset, uh_block_end(block) - block->offset, false};
    if (real)
        trace->duration_ns = uh_max(trace->duration_ns, block->end_ns);
    else
        g_array_append_val(trace->contents.holes, hole);
    return real;
}

static void sort_blocks(uh_trace *trace)
{
    GArray *found = trace->contents.blocks;
    guint kept = 0;
    for (guint i = 0; i < found->len; i++) {
        const uh_block *block = &g_array_index(found, uh_block, i);
        uh_track *track = uh_track_at(trace, uh_need_track(trace, block->track) ? block->track : 0);
        if (!uh_trace_admit(trace, block, track->blocks))
            continue;
        track->block_count++;
        track->blocks = &g_array_index(found, uh_block, kept);
        g_array_index(found, uh_block, kept++) = *block;
    }
    g_array_set_size(found, kept);
    group_by_track(trace);
}

/* A track's blocks leave no time out, so time between two of them was in a block that is lost. */
bool uh_trace_note_loss(uh_trace *trace, const uh_block *last, const uh_block *block)
{
    uh_gap gap = {block->track, UH_GAP_DAMAGED, last->end_ns, block->begin_ns, 0};
    bool lost = trace->contents.holes->len > 0 && gap.begin_ns < gap.end_ns;
    if (lost)
        g_array_append_val(trace->gaps, gap);
    return lost;
}

void uh_trace_admit_memory(uh_trace *trace, guint first)
{
    GArray *blocks = trace->contents.memory;
    g_autoptr(GHashTable) lasts = g_hash_table_new(nullptr, nullptr);
    guint kept = 0;
    for (guint i = 0; i < blocks->len; i++) {
        uh_block *block = &g_array_index(blocks, uh_block, kept);
        *block = g_array_index(blocks, uh_block, i);
        gpointer track = GUINT_TO_POINTER(block->track);
        if (block->kind == UH_BLOCK_MEMORY && i >= first) {
            const uh_block *last = g_hash_table_lookup(lasts, track);
            uh_need_track(trace, block->track);
            if (!uh_trace_admit(trace, block, last))
                continue;
            uh_trace_note_loss(trace, last ? last : &(uh_block){}, block);
        }
        if (block->kind == UH_BLOCK_MEMORY)
            g_hash_table_insert(lasts, track, block);
        kept++;
    }
    g_array_set_size(blocks, kept);
}

/* A track's first and last blocks go without a sign, so a hole that is not explained may be either.
 */
static void find_lost_blocks(uh_trace *trace)
{
    const GArray *blocks = trace->contents.blocks;
    const GArray *holes = trace->contents.holes;
    int64_t unexplained = 0;
    for (guint i = 0; i < holes->len; i++) {
        const uh_hole *hole = &g_array_index(holes, uh_hole, i);
        unexplained += hole->unknown && hole->offset + hole->size < trace->size;
    }
    for (guint i = 1; holes->len > 0 && i < blocks->len; i++) {
        const uh_block *before = &g_array_index(blocks, uh_block, i - 1);
        const uh_block *after = before + 1;
        unexplained -= before->track == after->track && uh_trace_note_loss(trace, before, after);
    }
    if (unexplained > 0)
        g_array_append_vals(trace->gaps, &(uh_gap){0, UH_GAP_DAMAGED, 0, trace->duration_ns, 0}, 1);
}

uh_trace *uh_trace_open(int fd, GError **error)
{
    struct stat status;
    bool header_damaged = false;
    if (fstat(fd, &status) != 0) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_IO, g_strerror(errno));
        close(fd);
        return nullptr;
    }
    if (!check_header(fd, &header_damaged, error)) {
        close(fd);
        return nullptr;
    }

    uh_trace *trace = g_new0(uh_trace, 1);
    trace->fd = fd;
    trace->size = (uint64_t)status.st_size;
    trace->contents = uh_contents_read(fd, trace->size, true);
    trace->processes = g_array_new(FALSE, TRUE, sizeof(uh_process));
    trace->tracks = g_array_new(FALSE, TRUE, sizeof(uh_track));
    trace->sites = g_array_new(FALSE, TRUE, sizeof(uh_source_site));
    trace->heaps = g_array_new(FALSE, TRUE, sizeof(uh_heap));
    trace->labels = g_array_new(FALSE, TRUE, sizeof(uh_trace_label));
    trace->tallies = g_array_new(FALSE, TRUE, sizeof(uh_tally));
    trace->settings = g_array_new(FALSE, TRUE, sizeof(uh_trace_setting));
    trace->gaps = g_array_new(FALSE, TRUE, sizeof(uh_gap));
    trace->shelves = g_ptr_array_new();
    trace->memo = uh_cache_new(MEMO_SIZE);
    trace->texts = g_string_chunk_new(1 << 16);
    trace->damaged = g_hash_table_new(nullptr, nullptr);
    pthread_mutex_init(&trace->damage_lock, nullptr);
    trace->kin = g_new(struct uh_kinship, 1);
    *trace->kin = (struct uh_kinship){PTHREAD_MUTEX_INITIALIZER, 1};

    if (header_damaged)
        g_array_prepend_vals(trace->contents.holes, &(uh_hole){0, UH_FILE_HEADER_SIZE, false}, 1);
    uh_apply_definitions(trace, trace->contents.definitions);
    sort_blocks(trace);
    uh_trace_admit_memory(trace, 0);
    find_lost_blocks(trace);
    uh_place_summaries(trace);
    return trace;
}

uh_trace *uh_trace_copy(const uh_trace *trace)
{
    pthread_mutex_lock(&trace->kin->lock);
    trace->kin->members++;
    pthread_mutex_unlock(&trace->kin->lock);

    uh_trace *copy = g_memdup2(trace, sizeof *trace);
    GArray *shared[] = {trace->processes, trace->tracks,   trace->sites,      trace->labels,
                        trace->tallies,   trace->settings, trace->summarised, trace->heaps};
    for (size_t i = 0; i < UH_COUNT(shared); i++)
        g_array_ref(shared[i]);
    g_ptr_array_ref(copy->shelves);
    copy->contents = uh_contents_copy(&trace->contents);
    copy->gaps = g_array_copy(trace->gaps);
    copy->damaged = g_hash_table_new(nullptr, nullptr);
    copy->watcher = (uh_watcher){};
    atomic_init(&copy->cancelled, false);
    pthread_mutex_init(&copy->damage_lock, nullptr);
    return copy;
}

void uh_trace_close(uh_trace *trace)
{
    pthread_mutex_lock(&trace->kin->lock);
    uh_contents_free(&trace->contents);
    GArray *arrays[] = {trace->processes, trace->tracks,     trace->sites,
                        trace->labels,    trace->tallies,    trace->settings,
                        trace->gaps,      trace->summarised, trace->heaps};
    for (size_t i = 0; i < UH_COUNT(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(trace->shelves);
    bool last = --trace->kin->members == 0;
    pthread_mutex_unlock(&trace->kin->lock);

    if (last) {
        close(trace->fd);
        uh_cache_free(trace->memo);
        g_string_chunk_free(trace->texts);
        pthread_mutex_destroy(&trace->kin->lock);
        g_free(trace->kin);
    }
    g_hash_table_unref(trace->damaged);
    pthread_mutex_destroy(&trace->damage_lock);
    g_free(trace);
}

void uh_trace_note_damage(uh_trace *trace, const uh_block *block)
{
    uh_gap gap = {block->track, UH_GAP_DAMAGED, block->begin_ns, block->end_ns,
                  (block->kind == UH_BLOCK_EVENTS ? 2 : 1) * (int64_t)block->zones};
    uh_hole hole = {block->offset, uh_block_end(block) - block->offset, false};
    pthread_mutex_lock(&trace->damage_lock);
    if (g_hash_table_add(trace->damaged, (gpointer)block)) {
        if (block->kind == UH_BLOCK_EVENTS || block->kind == UH_BLOCK_MEMORY)
            g_array_append_val(trace->gaps, gap);
        g_array_append_val(trace->contents.holes, hole);
    }
    pthread_mutex_unlock(&trace->damage_lock);
}

bool uh_trace_complete(const uh_trace *trace)
{
    return trace->finished && trace->contents.holes->len == 0;
}
