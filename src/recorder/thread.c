#include "recorder/thread.h"

#include "recorder/arena.h"
#include "recorder/cpu.h"
#include "recorder/registry.h"

#include <errno.h>

enum {
    BUSY_NS = 100000, /* a thread is busy if it writes a word at least this often */

    /* The dead are looked for after this many new threads, and one more for every few living. */
    ADMISSIONS_PER_SEARCH = 64,
    LIVING_PER_ADMISSION = 8,
};

UH_THREAD_LOCAL uh_local uh_local_;

/* ---- The state of threads ---- */

/* These are used again rather than freed, so there are as many as there were threads at once. */
typedef struct slot {
    uh_thread thread;
    atomic_uint tenant; /* its id in the OS, or 0; acquire and release: it hands the state on */
    struct slot *next;
} slot;

static _Atomic(slot *) slots;
static atomic_uint serials; /* relaxed: it only has to give each thread a number of its own */

static bool take_over(slot *s, unsigned tenant, uint32_t os_id)
{
    return atomic_load_explicit(&s->tenant, memory_order_relaxed) == tenant &&
           atomic_compare_exchange_strong_explicit(&s->tenant, &tenant, os_id, memory_order_acquire,
                                                   memory_order_relaxed);
}

static slot *take_slot(uint32_t os_id)
{
    for (slot *s = slots; s; s = s->next) {
        if (take_over(s, 0, os_id))
            return s;
    }
    slot *s = uh_arena_take(sizeof *s);
    if (!s)
        return NULL;
    s->tenant = os_id;
    s->next = slots;
    while (!atomic_compare_exchange_weak(&slots, &s->next, s))
        continue;
    return s;
}

static void identify(uh_thread *self, uint32_t os_id)
{
    uint32_t serial = atomic_fetch_add_explicit(&serials, 1, memory_order_relaxed);
    self->claim = (uh_claim){.owner.thread = serial & ((1U << UH_THREAD_SERIAL_BITS) - 1)};
    self->os_id = os_id;
}

/* Does for a dead thread what it would have done at its exit. Its cursor is gone with it. */
static void bury(uh_thread *dead, uh_ring *ring)
{
    uh_local local = {.thread = dead};
    dead->prepared = true; /* so that nothing waits, or asks the OS for this thread's name */
    if (dead->known)
        uh_claim_seal(&dead->claim, ring);
    if (uh_process.readers && (dead->known || dead->lost > 0))
        uh_thread_write(&local, ring, 0, UH_EVENT_LONG, UH_PAYLOAD_EXIT, (uh_span){0});
    uh_thread_retire(&local);
}

/* A thread may record after its last destructor, as libc still calls the program's allocator then.
 * Nothing tells of its end, so it would keep its block for good. */
static void bury_the_dead(uint32_t os_id)
{
    static atomic_int admissions_left = ADMISSIONS_PER_SEARCH;
    uh_ring *ring = uh_process.ring;
    if (!ring || --admissions_left > 0)
        return;
    admissions_left = ADMISSIONS_PER_SEARCH;
    /* To a child that came by no fork handler, all of its parent's threads would seem dead. */
    if (uh_os_process_id() != uh_process_origin()->pid)
        return;
    int living = 0;
    for (slot *s = slots; s; s = s->next) {
        unsigned tenant = s->tenant;
        if (tenant && !uh_os_thread_is_gone(tenant))
            living++;
        else if (tenant && take_over(s, tenant, os_id))
            bury(&s->thread, ring);
    }
    admissions_left += living / LIVING_PER_ADMISSION;
}

uh_thread *uh_thread_admit(uh_local *local)
{
    int saved_errno = errno;
    uint32_t os_id = uh_os_thread_id();
    bury_the_dead(os_id);
    slot *s = take_slot(os_id);
    if (s) {
        s->thread = (uh_thread){0};
        local->thread = &s->thread;
        identify(local->thread, os_id);
        uh_os_watch_own_exit();
    }
    errno = saved_errno;
    return local->thread;
}

static void seal_block(uh_local *local, uh_ring *ring)
{
    if (local->cursor.block)
        uh_claim_seal(&local->thread->claim, ring);
    local->cursor.block = NULL;
    local->cursor.limit = local->cursor.commit;
}

void uh_thread_retire(uh_local *local)
{
    seal_block(local, uh_process.ring);
    atomic_store_explicit(&((slot *)local->thread)->tenant, 0, memory_order_release);
    local->thread = NULL;
}

void uh_thread_forked(uh_local *local)
{
    uh_thread *self = local->thread;
    uint32_t os_id = uh_os_thread_id();
    for (slot *s = slots; s; s = s->next)
        s->tenant = &s->thread == self ? os_id : 0;
    local->cursor = (uh_thread_cursor){.state = local->cursor.state};
    if (!self)
        return;
    identify(self, os_id);
    self->generation = 0;
    self->known = false;
    self->stalled = 0;
    self->lost = 0;
    self->forked = true;
    self->prepared = false;
}

/* ---- Events ---- */

static size_t event_words(uh_payload_type type, size_t payload_size)
{
    return type ? 2 + uh_words_for(payload_size) : 1;
}

UH_APART static void put_long_payload(uint64_t *event, uh_payload_type type, uh_span payload)
{
    event[1] = uh_payload_head(type, payload);
    memcpy(event + 2, payload.data, payload.size);
}

static inline void put_event(uh_thread_cursor *cursor, uint64_t word, uh_payload_type type,
                             uh_span payload)
{
    uint64_t *block = cursor->block;
    volatile uint64_t *event = block + (uint32_t)cursor->commit;
    uint64_t commit = cursor->commit += event_words(type, payload.size);
    event[0] = word;
    /* Volatile, or the compiler makes the loop a call too, which reads wider than the caller has
     * just written and so has to wait. */
    if (!uh_payload_is_short(payload.size)) {
        put_long_payload((uint64_t *)event, type, payload);
    } else if (type) {
        event[1] = uh_payload_head(type, payload);
        for (size_t i = 0; i < payload.size / sizeof word; i++)
            event[2 + i] = uh_load_u64(payload.data + i * sizeof word);
    }
    /* Release, as in the inlined path. */
    atomic_store_explicit(uh_shared(block), commit, memory_order_release);
}

/* Fails if the block cannot hold the event. */
static inline bool try_write(uh_local *local, uint32_t tag, uh_payload_type type, uh_span payload)
{
    uh_thread_cursor *cursor = &local->cursor;
    size_t words = event_words(type, payload.size);
    if (cursor->limit - cursor->commit < words)
        return false;
    /* Work that crosses threads is put in order by its times, so those must not be read early. */
    bool uses_counter = local->thread->uses_counter;
    bool is_ordered = uses_counter && !uh_payload_is_a_tracks(type);
    uint64_t ticks = (is_ordered ? uh_ordered_ticks() : uh_ticks(uses_counter)) - cursor->base;
    if (ticks >> UH_EVENT_TICK_BITS)
        return false;

    put_event(cursor, ticks << UH_EVENT_TICK_SHIFT | tag, type, payload);
    return true;
}

/* Relaxed, and the fences, as in the inlined path. */
bool uh_thread_try_edge(const uh_site *site, uh_edge_kind kind)
{
    uh_local *local = uh_own_local();
    uh_thread_cursor *cursor = &local->cursor;
    uint32_t state = (uint32_t)atomic_load_explicit(uh_shared(&uh_gate_), memory_order_relaxed);
    uint32_t id = uh_site_id(site);
    if (!id || state < UH_GATE_INLINE || cursor->state != state ||
        atomic_load_explicit(uh_shared(cursor->settings + uh_site_setting(site)),
                             memory_order_relaxed))
        return false;
    cursor->state = UH_CURSOR_BUSY;
    atomic_signal_fence(memory_order_seq_cst);
    bool written = try_write(local, id << UH_EVENT_KIND_BITS | kind, 0, (uh_span){0});
    atomic_signal_fence(memory_order_seq_cst);
    cursor->state = state;
    return written;
}

static uh_payload_type refresh_name(uh_thread *self)
{
    if (!self->named && !self->prepared)
        uh_os_own_name(self->name);
    return self->named ? UH_PAYLOAD_NAME : UH_PAYLOAD_OS_NAME;
}

/* For a reader that has just joined, or has missed some events. */
static void introduce(uh_local *local)
{
    uh_thread *self = local->thread;
    uh_payload_type type = refresh_name(self);
    try_write(local, UH_EVENT_LONG, type, uh_text(self->name));
    if (local->fiber || self->has_run_fibers) {
        uh_crossing fiber = {(uintptr_t)local->fiber, uh_process.paused_ns != 0};
        try_write(local, self->fiber_name << UH_EVENT_KIND_BITS | UH_EVENT_LONG, UH_PAYLOAD_SWITCH,
                  (uh_span){(const uint8_t *)&fiber, sizeof fiber});
    }
}

/* ---- Blocks ---- */

static void open_block(uh_local *local, uh_ring *ring)
{
    uh_thread *self = local->thread;
    uint32_t generation = uh_process.generation;
    bool uses_counter = uh_process.uses_counter;
    uh_ring_header header = {
        .base = uh_ticks(uses_counter),
        .stalled = uses_counter == self->uses_counter ? self->stalled : 0,
        .lost = self->lost,
        .os_id = self->os_id,
        .earlier_generation = self->generation,
        .forked = self->forked,
        .uses_counter = uses_counter,
    };
    uint32_t stamp = uh_stamp(self->claim.owner, self->claim.block);
    header.check = uh_header_check(&header, stamp);
    bool known = self->known && self->generation == generation;
    self->generation = generation;
    self->uses_counter = uses_counter;
    self->known = true;
    self->stalled = 0;
    self->lost = 0;

    uh_thread_cursor *cursor = &local->cursor;
    cursor->block = uh_ring_block(ring, self->claim.block);
    cursor->commit = (uint64_t)stamp << 32 | UH_FIRST_EVENT;
    cursor->limit = (uint64_t)stamp << 32 | uh_ring_block_words(self->claim.block);
    cursor->base = header.base;
    cursor->settings = (const uint64_t *)ring->settings.values;
    memcpy(cursor->block + 1, &header, sizeof header);
    /* Opening the block publishes these with the header. Release: a reader that is still passing
     * the block's last use, and sees the new word, also sees that it has a new owner. */
    atomic_store_explicit(uh_shared(cursor->block), cursor->commit, memory_order_relaxed);
    atomic_store_explicit(&ring->passes[self->claim.block], uh_pass_word(stamp, generation),
                          memory_order_release);
    uh_claim_open(&self->claim, ring);
    if (!known)
        introduce(local);
}

/* What the thread needs for an event of this many words. It earns its first large block by its
 * pace, and each further one by filling the last. */
static uh_need need_for(const uh_local *local, size_t words)
{
    size_t preamble = UH_FIRST_EVENT + event_words(UH_PAYLOAD_NAME, UH_THREAD_NAME_MAX) +
                      event_words(UH_PAYLOAD_SWITCH, sizeof(uh_crossing));
    if (preamble + words > UH_SMALL_BLOCK_WORDS)
        return UH_NEED_LARGE;
    uint64_t filled = words + (local->cursor.block ? (uint32_t)local->cursor.commit : 0);
    uint64_t lately = filled + local->thread->lost;
    bool busy = filled > UH_LARGE_BLOCK_WORDS ||
                (lately > UH_SMALL_BLOCK_WORDS &&
                 lately >= (uint64_t)(uh_monotonic_ns() - local->thread->since_ns) / BUSY_NS);
    return busy ? UH_NEED_BUSY : UH_NEED_QUIET;
}

/* Gives up the thread's block for another. Returns false if it must do without. */
static bool change_block(uh_local *local, uh_ring *ring, size_t words)
{
    uh_thread *self = local->thread;
    /* A thread that has begun to drop never waits. It searches again when blocks may have come
     * free, and when it may have become busy. */
    if (self->lost > 0)
        return (uh_claim_has_news(&self->claim, ring) || self->lost == UH_SMALL_BLOCK_WORDS) &&
               uh_claim_now(&self->claim, ring, need_for(local, words));

    uh_need need = need_for(local, words);
    seal_block(local, ring);
    bool found = uh_claim_now(&self->claim, ring, need);
    if (!found) {
        self->uses_counter = uh_process.uses_counter;
        self->stalled = uh_ticks(self->uses_counter);
        found = !self->prepared && uh_claim_later(&self->claim, ring, need);
    }
    self->since_ns = uh_monotonic_ns();
    return found;
}

/* A name is told again after the gap, and an exit is not the program's event. */
static void drop(uh_thread *self, uh_ring *ring, uint32_t site, uh_payload_type type)
{
    self->known = false;
    if (type >= UH_PAYLOAD_NAME && self->lost > 0)
        return;
    self->lost++;
    /* Relaxed: no data goes with the count. */
    atomic_fetch_add_explicit(&ring->homeless, 1, memory_order_relaxed);
    uh_process_count_mishap(ring, site, UH_TALLY_DROPPED);
}

void uh_thread_write(uh_local *local, uh_ring *ring, uint32_t site, uint32_t kind,
                     uh_payload_type type, uh_span payload)
{
    uint32_t tag = site << UH_EVENT_KIND_BITS | kind;
    if (local->thread->generation == uh_process.generation && try_write(local, tag, type, payload))
        return;
    int saved_errno = errno;
    do {
        if (!change_block(local, ring, event_words(type, payload.size))) {
            drop(local->thread, ring, site, type);
            break;
        }
        open_block(local, ring);
    } while (!try_write(local, tag, type, payload));
    errno = saved_errno;
}

/* The fences are those of the inlined path. Relaxed: the gate guards no data. */
bool uh_thread_try_words(uh_local *local, uint32_t site, uh_payload_type type,
                         const uint64_t *words, size_t count)
{
    uh_thread_cursor *cursor = &local->cursor;
    uint32_t gate = (uint32_t)atomic_load_explicit(uh_shared(&uh_gate_), memory_order_relaxed);
    if (!UH_LIKELY(gate >= UH_GATE_INLINE && cursor->state == gate && count <= UH_SHORT_WORDS))
        return false;
    cursor->state = UH_CURSOR_BUSY;
    atomic_signal_fence(memory_order_seq_cst);
    uint64_t ticks = uh_ticks(true) - cursor->base;
    bool fits = cursor->limit - cursor->commit >= 2 + count && ticks >> UH_EVENT_TICK_BITS == 0;
    if (UH_LIKELY(fits))
        put_event(cursor, ticks << UH_EVENT_TICK_SHIFT | site << UH_EVENT_KIND_BITS | UH_EVENT_LONG,
                  type, (uh_span){(const uint8_t *)words, count * sizeof *words});
    atomic_signal_fence(memory_order_seq_cst);
    cursor->state = gate;
    return fits;
}

void uh_thread_tell_name(uh_local *local, uh_ring *ring)
{
    uh_payload_type type = refresh_name(local->thread);
    char name[sizeof local->thread->name];
    memcpy(name, local->thread->name, sizeof name);
    uh_thread_write(local, ring, 0, UH_EVENT_LONG, type, uh_text(name));
}
