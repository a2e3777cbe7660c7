#include "recorder/thread.h"

#include "drain/host.h"
#include "recorder/claim.h"
#include "recorder/cpu.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    CURSOR_MUTED = UH_CURSOR_BUSY + 1,
    BUSY_NS = 100000, /* a thread is busy if it writes a word at least this often */
};

_Thread_local uh_thread_cursor uh_cursor_ __attribute__((tls_model("initial-exec")));

/* Kept small: plugins that bring the recorder share some 1,600 bytes of this kind of storage. */
static _Thread_local struct {
    uh_claim claim;
    int64_t since_ns; /* when it last got a block, or began to drop */
    uint64_t stalled; /* the ticks at which it last found the ring full, until it has a block */
    uint64_t lost;    /* events since then */
    char *name;       /* the program's for it, kept so that a gap or a fork does not lose it */
    uint32_t os_id;
    bool admitted;
    bool forked;
    bool exit_put_off;
} self __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;

/* Relaxed: the recording, which each thread acquires before it looks, is published after it. */
static atomic_bool exit_key_exists;

/* The fences keep the compiler from moving work past what a signal handler sees. */

uint32_t uh_thread_suspend(void)
{
    uint32_t state = uh_cursor_.state;
    uh_cursor_.state = UH_CURSOR_BUSY;
    atomic_signal_fence(memory_order_seq_cst);
    return state;
}

void uh_thread_resume(uint32_t state)
{
    atomic_signal_fence(memory_order_seq_cst);
    uh_cursor_.state = state;
}

void uh_thread_mute(void)
{
    uh_cursor_.state = CURSOR_MUTED;
}

/* A thread's stay in the library, during which its cursor is busy. */
typedef struct visit {
    const uh_recording *recording;
    int saved_errno;
} visit;

static void leave(const visit *v)
{
    errno = v->saved_errno;
    bool inlined = v->recording && v->recording->uses_counter && uh_cursor_.block;
    uh_thread_resume(inlined ? UH_CURSOR_READY : UH_CURSOR_CLOSED);
}

/* Returns false, with nothing to undo, if there is no recording or the thread may not join it. */
static bool enter(visit *v)
{
    if (uh_cursor_.state >= UH_CURSOR_BUSY)
        return false;
    uh_thread_suspend();
    v->saved_errno = errno;
    v->recording = uh_process_recording();
    if (!v->recording)
        leave(v);
    return v->recording != NULL;
}

/* ---- Blocks ---- */

static void open_block(const uh_recording *recording)
{
    uint32_t stamp = uh_stamp(self.claim.owner, self.claim.block);
    uh_ring_header header = {
        uh_ticks(recording->uses_counter), self.stalled, self.lost, self.os_id, self.forked, 0};
    header.check = uh_header_check(&header, stamp);
    self.stalled = 0;
    self.lost = 0;

    uh_thread_cursor *cursor = &uh_cursor_;
    cursor->block = uh_ring_block(recording->ring, self.claim.block);
    cursor->commit = (uint64_t)stamp << 32 | UH_FIRST_EVENT;
    cursor->limit = (uint64_t)stamp << 32 | uh_ring_block_words(self.claim.block);
    cursor->base = header.base;
    memcpy(cursor->block + 1, &header, sizeof header);
    /* Relaxed: opening the block publishes this with the header. */
    __atomic_store_n(cursor->block, cursor->commit, __ATOMIC_RELAXED);
    uh_claim_open(&self.claim, recording->ring);
}

static void seal_block(uh_ring *ring)
{
    if (uh_cursor_.block)
        uh_claim_seal(&self.claim, ring);
    uh_cursor_.block = NULL;
    uh_cursor_.limit = uh_cursor_.commit;
}

/* ---- Events ---- */

static size_t event_words(uh_payload_type type, size_t payload_size)
{
    return type ? 2 + uh_words_for(payload_size) : 1;
}

/* Writes an event, with a payload unless `type` is 0. Fails if the block cannot hold it. */
static bool try_write(const uh_recording *recording, uint32_t tag, uh_payload_type type,
                      uh_span payload)
{
    uh_thread_cursor *cursor = &uh_cursor_;
    size_t words = event_words(type, payload.size);
    if (cursor->limit - cursor->commit < words)
        return false;
    uint64_t ticks = uh_ticks(recording->uses_counter) - cursor->base;
    if (ticks >> UH_EVENT_TICK_BITS)
        return false;

    uint64_t *event = cursor->block + (uint32_t)cursor->commit;
    event[0] = ticks << UH_EVENT_TICK_SHIFT | tag;
    if (type)
        event[1] = uh_payload_head(type, payload);
    if (payload.size > 0)
        memcpy(event + 2, payload.data, payload.size);
    cursor->commit += words;
    /* Release, as in the inlined path. */
    __atomic_store_n(cursor->block, cursor->commit, __ATOMIC_RELEASE);
    return true;
}

/* The name that the program gave or, failing that, the one that the OS has. */
static const char *name_now(char os_name[UH_THREAD_NAME_MAX + 1], uh_payload_type *type)
{
    *type = self.name ? UH_PAYLOAD_NAME : UH_PAYLOAD_OS_NAME;
    if (self.name)
        return self.name;
    uh_os_own_name(os_name);
    return os_name;
}

static void admit(void)
{
    self.admitted = true;
    self.claim.owner = (uh_owner){.thread = uh_process_admit_thread()};
    self.os_id = uh_os_thread_id();
    if (atomic_load_explicit(&exit_key_exists, memory_order_relaxed))
        pthread_setspecific(exit_key, &self);
}

/* What the thread needs for an event of this many words. It earns its first large block by its
 * pace, and each further one by filling the last. */
static uh_need need_for(size_t words)
{
    size_t preamble = UH_FIRST_EVENT + event_words(UH_PAYLOAD_NAME, UH_THREAD_NAME_MAX);
    if (preamble + words > UH_SMALL_BLOCK_WORDS)
        return UH_NEED_LARGE;
    uint64_t filled = words + (uh_cursor_.block ? (uint32_t)uh_cursor_.commit : 0);
    uint64_t lately = filled + self.lost;
    bool busy = filled > UH_LARGE_BLOCK_WORDS ||
                (lately > UH_SMALL_BLOCK_WORDS &&
                 lately >= (uint64_t)(uh_monotonic_ns() - self.since_ns) / BUSY_NS);
    return busy ? UH_NEED_BUSY : UH_NEED_QUIET;
}

/* Gives up the thread's block for another. Returns false if it must do without. */
static bool change_block(const uh_recording *recording, size_t words)
{
    uh_ring *ring = recording->ring;
    if (uh_ring_is_closed(ring) && uh_process_abandoned()) {
        seal_block(ring);
        return false;
    }
    /* A thread that has begun to drop never waits. It searches again when blocks may have come
     * free, and when it may have become busy. */
    if (self.lost > 0)
        return (uh_claim_has_news(&self.claim, ring) || self.lost == UH_SMALL_BLOCK_WORDS) &&
               uh_claim_now(&self.claim, ring, need_for(words));

    uh_need need = need_for(words);
    seal_block(ring);
    bool found = uh_claim_now(&self.claim, ring, need);
    if (!found) {
        self.stalled = uh_ticks(recording->uses_counter);
        found = uh_claim_later(&self.claim, recording, need);
    }
    self.since_ns = uh_monotonic_ns();
    return found;
}

static bool next_block(const uh_recording *recording, size_t words)
{
    bool unknown = !self.admitted || self.lost > 0;
    if (!self.admitted)
        admit();
    if (!change_block(recording, words))
        return false;
    open_block(recording);

    if (unknown) {
        char os_name[UH_THREAD_NAME_MAX + 1];
        uh_payload_type type;
        const char *name = name_now(os_name, &type);
        try_write(recording, UH_EVENT_LONG, type, uh_text(name));
    }
    return true;
}

static void write_event(const uh_recording *recording, uint32_t tag, uh_payload_type type,
                        uh_span payload)
{
    while (!try_write(recording, tag, type, payload)) {
        if (!next_block(recording, event_words(type, payload.size))) {
            /* A name is told again after the gap, and an exit is not the program's event. */
            if (type < UH_PAYLOAD_NAME || self.lost == 0) {
                self.lost++;
                /* Relaxed: no data goes with the count. */
                atomic_fetch_add_explicit(&recording->ring->homeless, 1, memory_order_relaxed);
            }
            return;
        }
    }
}

static void tell_name(const uh_recording *recording)
{
    char os_name[UH_THREAD_NAME_MAX + 1];
    uh_payload_type type;
    const char *name = name_now(os_name, &type);
    write_event(recording, UH_EVENT_LONG, type, uh_text(name));
}

/* Not for a visit, since the program's allocator may have zones. */
static void keep_name(uh_span name)
{
    int saved_errno = errno;
    char *old = self.name;
    self.name = name.size > 0 ? strndup((const char *)name.data, name.size) : NULL;
    /* A signal handler must not find the old name once it is freed. */
    atomic_signal_fence(memory_order_seq_cst);
    free(old);
    errno = saved_errno;
}

static int site_kind_for(uint32_t kind, uh_payload_type type)
{
    if (kind != UH_EVENT_LONG)
        return kind == UH_EDGE_END ? UH_SITE_END : UH_SITE_ZONE;
    if (uh_payload_has_key(type))
        return UH_SITE_KEY;
    return type == UH_PAYLOAD_COUNTER ? UH_SITE_COUNTER : UH_SITE_FRAME;
}

void uh_thread_record(uh_site *site, uint32_t kind, uh_payload_type type, uh_span payload)
{
    if (uh_cursor_.state == UH_CURSOR_BUSY) {
        uh_process_count_intruder();
        return;
    }
    if (type == UH_PAYLOAD_NAME)
        keep_name(payload);
    visit v;
    if (!enter(&v))
        return;
    uint32_t id = site ? uh_process_site(site, site_kind_for(kind, type)) : 0;
    if (type == UH_PAYLOAD_NAME)
        tell_name(v.recording);
    else if (kind)
        write_event(v.recording, id << UH_EVENT_KIND_BITS | kind, type, payload);
    leave(&v);
}

/* ---- The ends of threads and processes ---- */

static void forget_block(void)
{
    uh_cursor_ = (uh_thread_cursor){.state = uh_cursor_.state};
    self.admitted = false;
    self.stalled = 0;
    self.lost = 0;
}

static void on_thread_exit(void *value)
{
    /* Other keys' destructors may have zones, so this one goes round again, to come after them. A
     * zone that is later still starts a track of its own. */
    if (!self.exit_put_off) {
        self.exit_put_off = true;
        pthread_setspecific(exit_key, value);
        return;
    }
    visit v;
    if (self.admitted && enter(&v)) {
        tell_name(v.recording);
        write_event(v.recording, UH_EVENT_LONG, UH_PAYLOAD_EXIT, (uh_span){0});
        seal_block(v.recording->ring);
        forget_block();
        leave(&v);
    }
    keep_name((uh_span){0});
}

bool uh_thread_watch_exits(void)
{
    bool created = pthread_key_create(&exit_key, on_thread_exit) == 0;
    atomic_store_explicit(&exit_key_exists, created, memory_order_relaxed);
    return created;
}

void uh_thread_unloading(void)
{
    visit v;
    if (self.admitted && enter(&v)) {
        tell_name(v.recording);
        leave(&v);
    }
    /* No thread may be left with a destructor whose code is gone. */
    if (atomic_exchange_explicit(&exit_key_exists, false, memory_order_relaxed))
        pthread_key_delete(exit_key);
}

void uh_thread_forked(void)
{
    forget_block();
    self.forked = true;
}
