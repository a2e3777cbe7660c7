/* An open trace: its definitions, and where its blocks are. The events stay in the file.
 *
 * All text is valid UTF-8 and lasts as long as the trace; equal texts are the same pointer. A NUL
 * inside a text is held as the bytes C0 80. Any number of threads may scan a trace at once. */
#ifndef UH_READER_TRACE_H
#define UH_READER_TRACE_H

#include "format/heap.h"
#include "format/walker.h"
#include "reader/cache.h"
#include "reader/contents.h"

#include <pthread.h>
#include <stdatomic.h>

#define UH_TEXT_NUL "\xc0\x80"

typedef struct uh_process {
    const char *os_id;
    const char *name;
    const char *build_id;
    const char *clock;
} uh_process;

/* Blocks of events that follow each other on a track. */
typedef struct uh_run {
    const uh_block *first;
    const uh_block *end;     /* just past the last */
    const uh_block *summary; /* of just those, or NULL */
} uh_run;

typedef struct uh_track {
    const char *name;
    const char *os_id;
    uint32_t process;
    uint32_t owner; /* the track itself or, for a lane, the track whose zones it holds */
    uh_track_kind kind;
    const uh_block *blocks; /* in order of time */
    size_t block_count;
    const uh_run *summarised; /* in order of their first blocks, and then the longest first */
    size_t summarised_count;
} uh_track;

typedef struct uh_source_site {
    const char *name;
    const char *file;
    int64_t line;
    uh_site_kind kind;
    const char *category;
} uh_source_site;

/* Each process has heaps of its own, so several may have one name. */
typedef struct uh_heap {
    const char *name;
    uint32_t process;
    uh_heap_sampling sampling;
} uh_heap;

typedef struct uh_trace_label {
    const char *key;
    const char *value;
} uh_trace_label;

/* A value that one of a process's settings had for a while. */
typedef struct uh_trace_setting {
    uh_setting_kind kind;
    uint32_t process;
    const char *name;
    int64_t value; /* -1 for the default */
    int64_t since_ns;
    int64_t until_ns; /* UH_MAX_TIME if it still has it */
} uh_trace_setting;

typedef struct uh_gap_record uh_gap;
typedef struct uh_tally_record uh_tally;

/* Whoever waits for a trace's scans. Zeroed, there is nobody. */
typedef struct uh_watcher {
    /* Told the share of a scan that is done, by each of the scan's threads. */
    void (*progress)(void *context, double done);
    void *context;
} uh_watcher;

typedef struct uh_trace {
    int fd;
    uint64_t size;
    bool is_temporary;    /* it was imported for this run only */
    uh_contents contents; /* with its blocks sorted by track */
    GArray *summarised;   /* uh_run, into which the tracks point */
    GPtrArray *shelves;   /* a follower's memory, into which they point once they have grown */

    int64_t wall_ns;
    int64_t monotonic_ns;
    int64_t duration_ns;
    const char *host;
    const char *source;
    int64_t signal;
    bool finished; /* it was written to the end, from a source that was whole */
    bool growing;  /* it is being followed, and more of it may come */

    /* Indexed by id. Entry 0, and any whose definition is lost, is a stand-in. */
    GArray *processes; /* uh_process */
    GArray *tracks;    /* uh_track */
    GArray *sites;     /* uh_source_site */
    GArray *heaps;     /* uh_heap */

    GArray *labels;   /* uh_trace_label */
    GArray *tallies;  /* uh_tally, one for each kind and site */
    GArray *settings; /* uh_trace_setting, in the order in which they were written */
    GArray *gaps;     /* uh_gap; scans add those that they find, so read it between scans */

    uh_watcher watcher;
    atomic_bool cancelled; /* relaxed: it orders nothing */

    uh_cache *memo; /* shared with its copies: what queries have made of its blocks, as version 0 */
    GStringChunk *texts;
    struct uh_kinship *kin;      /* what it has in common with its copies */
    pthread_mutex_t damage_lock; /* not a GMutex, which ThreadSanitizer cannot see */
    GHashTable *damaged;         /* the blocks that scans could not read */
} uh_trace;

/* Whether a file that starts with these bytes, however few, is a trace of ours. */
bool uh_trace_recognise(uh_span head);

/* Takes over a seekable descriptor, also on failure. A cut or damaged file still opens. */
uh_trace *uh_trace_open(int fd, GError **error);
void uh_trace_close(uh_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_trace, uh_trace_close)

/* A trace with the same contents, for one query among several at once: the damage that its scans
 * find, its watcher and its cancellation are its own. It is made without reading the file, by any
 * thread while the original is not being scanned. The two may be closed in either order. */
uh_trace *uh_trace_copy(const uh_trace *trace);

/* Has all scans end quickly, now and later, by finding every block unreadable. Any thread. */
static inline void uh_trace_cancel(uh_trace *trace)
{
    atomic_store_explicit(&trace->cancelled, true, memory_order_relaxed);
}

static inline bool uh_trace_cancelled(uh_trace *trace)
{
    return atomic_load_explicit(&trace->cancelled, memory_order_relaxed);
}

/* Notes that a block is unreadable, and its events as a gap. Any thread, any number of times. */
void uh_trace_note_damage(uh_trace *trace, const uh_block *block);

/* These three are for a trace that is being filled in. `last` is the track's block so far. */

/* Whether a block can be a real one, as it has a possible track and does not go back in time. It
 * then counts toward the trace's duration, and is otherwise noted as a hole. `last` may be NULL. */
bool uh_trace_admit(uh_trace *trace, const uh_block *block, const uh_block *last);

/* Notes a gap, and returns true, if a damaged file has lost blocks between the two. */
bool uh_trace_note_loss(uh_trace *trace, const uh_block *last, const uh_block *block);

/* Does both for the blocks of memory from index `first` on, and drops those that are not real. */
void uh_trace_admit_memory(uh_trace *trace, guint first);

/* Whether the file is finished and no damage has been found in it so far. */
bool uh_trace_complete(const uh_trace *trace);

/* Appends bytes from a file as valid text, in the form that a trace holds texts in. Any thread. */
void uh_append_valid(GString *text, uh_span bytes);

/* Makes bytes into one of the trace's texts. Not while scanning. */
const char *uh_trace_intern(uh_trace *trace, uh_span bytes);

static inline uh_process *uh_process_at(const uh_trace *trace, size_t id)
{
    return &g_array_index(trace->processes, uh_process, id);
}

static inline uh_track *uh_track_at(const uh_trace *trace, size_t id)
{
    return &g_array_index(trace->tracks, uh_track, id);
}

static inline uh_source_site *uh_site_at(const uh_trace *trace, size_t id)
{
    return &g_array_index(trace->sites, uh_source_site, id);
}

/* An id from a block may be any number: one that is not defined gives the stand-in. */
static inline uh_heap *uh_heap_at(const uh_trace *trace, uint64_t id)
{
    return &g_array_index(trace->heaps, uh_heap, id < trace->heaps->len ? id : 0);
}

static inline uh_trace_setting *uh_setting_at(const uh_trace *trace, size_t index)
{
    return &g_array_index(trace->settings, uh_trace_setting, index);
}

static inline bool uh_setting_holds_in(const uh_trace_setting *setting, uh_window window)
{
    return uh_max(setting->since_ns, window.from_ns) < uh_min(setting->until_ns, window.to_ns);
}

#endif
