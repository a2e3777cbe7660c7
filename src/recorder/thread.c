#include "recorder/thread.h"

#include "drain/host.h"
#include "recorder/cpu.h"

#include <errno.h>
#include <pthread.h>

enum {
    CURSOR_MUTED = UH_CURSOR_BUSY + 1,
    NAP_NS = 100000,
    PATIENCE_NS = 1000000000, /* for a drain that frees nothing */
};

_Thread_local uh_thread_cursor uh_cursor_ __attribute__((tls_model("initial-exec")));

static _Thread_local struct {
    bool admitted;
    bool forked;
    bool exit_put_off;
    uh_owner owner; /* of its block, or of the next if it has none */
    size_t block;
    uint32_t os_id;

    uint64_t stalled;  /* the ticks at which it last found the ring full, until it has a block */
    uint64_t lost;     /* events since then */
    uint64_t releases; /* the ring's count when it last looked for a block */

    char name[UH_THREAD_NAME_MAX + 1]; /* kept, so that a gap or a fork does not lose it */
} self __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;
static atomic_bool exit_key_exists;

bool uh_thread_enter(uh_visit *visit)
{
    uh_thread_cursor *cursor = &uh_cursor_;
    if (cursor->state >= UH_CURSOR_BUSY) {
        if (cursor->state == UH_CURSOR_BUSY)
            uh_process_count_loss();
        return false;
    }
    /* The fences keep the compiler from moving work past what a signal handler sees. */
    cursor->state = UH_CURSOR_BUSY;
    atomic_signal_fence(memory_order_seq_cst);
    visit->saved_errno = errno;
    visit->recording = uh_process_recording();
    if (!visit->recording)
        uh_thread_leave(visit);
    return visit->recording != NULL;
}

void uh_thread_leave(const uh_visit *visit)
{
    errno = visit->saved_errno;
    bool inlined = visit->recording && visit->recording->uses_counter && uh_cursor_.block;
    atomic_signal_fence(memory_order_seq_cst);
    uh_cursor_.state = inlined ? UH_CURSOR_READY : UH_CURSOR_CLOSED;
}

void uh_thread_mute(void)
{
    uh_cursor_.state = CURSOR_MUTED;
}

/* ---- Blocks ---- */

static uint64_t owner_word(uh_block_state state, size_t block)
{
    return uh_owner_word((uh_owner){self.owner.thread, self.owner.sequence, (uint8_t)state}, block);
}

/* Some blocks, in the order to try them, which may wrap around. The lowest free one is taken, so
 * that the pages in use stay few, and warm. */
typedef struct choice {
    uint16_t first;
    uint16_t count;
} choice;

static const choice small_first = {0, UH_RING_BLOCKS};
static const choice large_first = {UH_SMALL_BLOCKS, UH_RING_BLOCKS};
static const choice large_only = {UH_SMALL_BLOCKS, UH_LARGE_BLOCKS};

static bool claim(uh_ring *ring, choice among)
{
    self.releases = atomic_load_explicit(&ring->releases, memory_order_relaxed);
    for (size_t i = 0; i < among.count; i++) {
        size_t block = (among.first + i) % UH_RING_BLOCKS;
        uint64_t free = 0;
        /* Acquire: the drain has finished reading what was there. */
        if (atomic_load_explicit(&ring->owners[block], memory_order_relaxed) == 0 &&
            atomic_compare_exchange_strong_explicit(&ring->owners[block], &free,
                                                    owner_word(UH_BLOCK_CLAIMED, block),
                                                    memory_order_acquire, memory_order_relaxed)) {
            self.block = block;
            return true;
        }
    }
    return false;
}

static bool has_progressed(const uh_ring *ring)
{
    return atomic_load_explicit(&ring->releases, memory_order_relaxed) != self.releases;
}

static bool wait_and_claim(const uh_recording *recording, choice among)
{
    bool patient = recording->waits && !uh_os_thread_is_real_time();
    int64_t deadline_ns = uh_monotonic_ns() + PATIENCE_NS;
    while (!uh_process_abandoned() && patient && uh_monotonic_ns() < deadline_ns) {
        uh_os_sleep(NAP_NS);
        if (has_progressed(recording->ring))
            deadline_ns = uh_monotonic_ns() + PATIENCE_NS;
        if (claim(recording->ring, among))
            return true;
    }
    return false;
}

/* Release: what the thread wrote is there for the drain that sees the new state. By exchange, so
 * that a block that has changed hands after a stray write stays with its new owner. */
static void change_state(uh_ring *ring, uh_block_state from, uh_block_state to)
{
    uint64_t word = owner_word(from, self.block);
    atomic_compare_exchange_strong_explicit(&ring->owners[self.block], &word,
                                            owner_word(to, self.block), memory_order_release,
                                            memory_order_relaxed);
}

static void open_block(const uh_recording *recording)
{
    uint32_t stamp = uh_stamp(self.owner, self.block);
    uh_ring_header header = {
        uh_ticks(recording->uses_counter), self.stalled, self.lost, self.os_id, self.forked, 0};
    header.check = uh_header_check(&header, stamp);
    self.stalled = 0;
    self.lost = 0;

    uh_thread_cursor *cursor = &uh_cursor_;
    cursor->block = uh_ring_block(recording->ring, self.block);
    cursor->commit = (uint64_t)stamp << 32 | UH_FIRST_EVENT;
    cursor->limit = (uint64_t)stamp << 32 | uh_ring_block_words(self.block);
    cursor->base = header.base;
    memcpy(cursor->block + 1, &header, sizeof header);
    __atomic_store_n(cursor->block, cursor->commit, __ATOMIC_RELAXED);
    change_state(recording->ring, UH_BLOCK_CLAIMED, UH_BLOCK_OPEN);
}

static void seal_block(uh_ring *ring)
{
    change_state(ring, UH_BLOCK_OPEN, UH_BLOCK_SEALED);
    self.owner.sequence++;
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
    *type = *self.name ? UH_PAYLOAD_NAME : UH_PAYLOAD_OS_NAME;
    if (*self.name)
        return self.name;
    uh_os_own_name(os_name);
    return os_name;
}

static void admit(void)
{
    self.admitted = true;
    self.owner = (uh_owner){.thread = uh_process_admit_thread()};
    self.os_id = uh_os_thread_id();
    if (atomic_load_explicit(&exit_key_exists, memory_order_relaxed))
        pthread_setspecific(exit_key, &self);
}

/* Returns false if the thread must do without. */
static bool find_block(const uh_recording *recording, choice among)
{
    uh_ring *ring = recording->ring;
    if (atomic_load_explicit(&ring->closed, memory_order_relaxed) == UH_RING_CLOSED &&
        uh_process_abandoned())
        return false;
    /* A thread that has begun to drop does not search again until there is reason to. */
    if (self.lost > 0)
        return has_progressed(ring) && claim(ring, among);
    if (claim(ring, among))
        return true;
    self.stalled = uh_ticks(recording->uses_counter);
    return wait_and_claim(recording, among);
}

/* The blocks that suit the thread, for an event of this many words. */
static choice choose(size_t words)
{
    size_t preamble = UH_FIRST_EVENT + event_words(UH_PAYLOAD_NAME, UH_THREAD_NAME_MAX);
    if (preamble + words > UH_SMALL_BLOCK_WORDS)
        return large_only;
    bool filled = uh_cursor_.block && uh_cursor_.limit - uh_cursor_.commit < words;
    return filled || self.lost >= UH_SMALL_BLOCK_WORDS ? large_first : small_first;
}

static bool next_block(const uh_recording *recording, size_t words)
{
    bool unknown = !self.admitted || self.lost > 0;
    choice among = choose(words);
    if (!self.admitted)
        admit();
    if (uh_cursor_.block)
        seal_block(recording->ring);
    if (!find_block(recording, among))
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
                uh_process_count_loss();
            }
            return;
        }
    }
}

void uh_thread_write_edge(const uh_visit *visit, uint32_t site, uh_edge_kind kind)
{
    write_event(visit->recording, site << UH_EVENT_KIND_BITS | kind, 0, (uh_span){0});
}

void uh_thread_write_long(const uh_visit *visit, uint32_t site, uh_payload_type type,
                          uh_span payload)
{
    write_event(visit->recording, site << UH_EVENT_KIND_BITS | UH_EVENT_LONG, type, payload);
}

static void tell_name(const uh_visit *visit)
{
    char os_name[UH_THREAD_NAME_MAX + 1];
    uh_payload_type type;
    const char *name = name_now(os_name, &type);
    uh_thread_write_long(visit, 0, type, uh_text(name));
}

void uh_thread_rename(const uh_visit *visit, const char *name)
{
    uh_span text = uh_text_cut(uh_text(name), UH_THREAD_NAME_MAX);
    memcpy(self.name, text.data, text.size);
    self.name[text.size] = '\0';
    tell_name(visit);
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
    uh_visit visit;
    if (!self.admitted || !uh_thread_enter(&visit))
        return;
    tell_name(&visit);
    uh_thread_write_long(&visit, 0, UH_PAYLOAD_EXIT, (uh_span){0});
    if (uh_cursor_.block)
        seal_block(visit.recording->ring);
    forget_block();
    uh_thread_leave(&visit);
}

bool uh_thread_watch_exits(void)
{
    bool created = pthread_key_create(&exit_key, on_thread_exit) == 0;
    atomic_store_explicit(&exit_key_exists, created, memory_order_relaxed);
    return created;
}

void uh_thread_unloading(void)
{
    uh_visit visit;
    if (self.admitted && uh_thread_enter(&visit)) {
        tell_name(&visit);
        uh_thread_leave(&visit);
    }
    /* No thread may be left with a destructor whose code is gone. */
    if (atomic_exchange_explicit(&exit_key_exists, false, memory_order_relaxed))
        pthread_key_delete(exit_key);
}

void uh_thread_forked(void)
{
    forget_block();
    self.forked = true;
    if (uh_cursor_.state == UH_CURSOR_READY)
        uh_cursor_.state = UH_CURSOR_CLOSED;
}
