#include "recorder/events.h"

#include "recorder/control.h"
#include "recorder/named.h"
#include "recorder/registry.h"
#include "recorder/thread.h"

/* The fences keep the compiler from moving work past what a signal handler sees. */

uint32_t uh_cursor_suspend(void)
{
    uh_thread_cursor *cursor = &uh_own_local()->cursor;
    uint32_t state = cursor->state;
    cursor->state = UH_CURSOR_BUSY;
    atomic_signal_fence(memory_order_seq_cst);
    return state;
}

void uh_cursor_restore(uint32_t state)
{
    atomic_signal_fence(memory_order_seq_cst);
    uh_own_local()->cursor.state = state;
}

/* ---- A thread's stay in the library, during which its cursor is busy ---- */

typedef struct visit {
    uh_local *local;
    uh_thread *self;
    uh_ring *ring; /* NULL if nothing is recorded */
} visit;

static bool is_free(const uh_local *local)
{
    return local->cursor.state != UH_CURSOR_BUSY && local->cursor.state != UH_CURSOR_MUTED;
}

static inline void leave(const visit *v)
{
    const uh_thread *self = v->local->thread;
    bool inlines = self && v->local->cursor.block && self->uses_counter && self->untold_count == 0;
    uh_cursor_restore(inlines ? UH_GATE_INLINE + self->generation : UH_CURSOR_CLOSED);
}

static inline uh_ring *current_ring(void)
{
    uh_ring *ring = uh_process.decided && uh_process.readers ? uh_process.ring : NULL;
    if (ring && (uh_says_yes(&ring->closed) || uh_says_yes(&ring->distrusted)))
        uh_process_heed_ring(ring);
    return ring;
}

/* Returns false, with nothing to undo, if the cursor is not free. */
static inline bool enter(visit *v)
{
    v->local = uh_own_local();
    if (!is_free(v->local))
        return false;
    uh_cursor_suspend();
    if (!UH_LIKELY(uh_process.decided))
        uh_control_decide();
    v->ring = current_ring();
    v->self = v->local->thread;
    return true;
}

static inline bool admit(visit *v)
{
    if (!UH_LIKELY(v->self))
        v->self = uh_thread_admit(v->local);
    return v->self != NULL;
}

/* Relaxed: no data goes with the count. */
static void count_intruder(const uh_site *site)
{
    uh_ring *ring = current_ring();
    if (!ring || uh_own_local()->cursor.state == UH_CURSOR_MUTED)
        return;
    atomic_fetch_add_explicit(&ring->intruding, 1, memory_order_relaxed);
    uh_process_count_mishap(ring, site ? uh_site_id(site) : 0, UH_TALLY_DROPPED);
}

/* Enters to record an event. Returns false, with nothing to undo, if that cannot be. */
static inline bool enter_for(visit *v, const uh_site *site)
{
    if (!enter(v)) {
        count_intruder(site);
        return false;
    }
    if (v->ring && admit(v))
        return true;
    leave(v);
    if (v->ring)
        count_intruder(site);
    return false;
}

uh_ring *uh_recording_ring(void)
{
    visit v;
    if (enter(&v))
        leave(&v);
    return current_ring();
}

/* ---- Hidden zones ---- */

static void write_edge(const visit *v, uint32_t id, uint32_t kind)
{
    uh_thread_write(v->local, v->ring, id, kind, 0, (uh_span){0});
}

/* Those from before a time in which nothing was recorded may have ended unseen. */
static inline uint32_t count_untold(uh_thread *self)
{
    if (self->untold_count > 0 && self->untold_generation < uh_process.opened_at)
        self->untold_count = 0;
    return self->untold_count;
}

static inline void tell_untold(const visit *v)
{
    for (uint32_t i = 0, count = count_untold(v->self); i < count; i++)
        write_edge(v, v->self->untold[i], UH_EVENT_HIDDEN_BEGIN);
    v->self->untold_count = 0;
}

static inline void add_untold(uh_thread *self, uint32_t id)
{
    if (self->untold_count == 0)
        self->untold_generation = uh_process.generation;
    self->untold[self->untold_count++] = id;
}

static inline bool ends_untold(uh_thread *self, uint32_t id, uh_edge_kind kind)
{
    uint32_t count = count_untold(self);
    return count > 0 &&
           (kind == UH_EDGE_END || (kind == UH_EDGE_CLOSE && self->untold[count - 1] == id));
}

static void begin_hidden(const visit *v, uint32_t id)
{
    if (count_untold(v->self) == UH_UNTOLD_ZONES)
        tell_untold(v);
    add_untold(v->self, id);
}

static bool is_paused(void)
{
    return uh_process.paused_ns != 0;
}

static inline bool is_hidden(const uh_ring *ring, const uh_site *site)
{
    uint32_t slot = uh_site_setting(site);
    return is_paused() || (slot && uh_setting_value(&ring->settings, slot) != UH_UNSET);
}

/* The usual edge of a hidden zone, which should cost far less than one that is recorded. Returns
 * false, having done nothing, for any other. */
static inline bool try_untold(const uh_site *site, uh_edge_kind kind)
{
    visit v = {uh_own_local(), uh_own_local()->thread, uh_process.ring};
    uint32_t id = uh_site_id(site);
    if (!v.self || !v.ring || !id || !is_free(v.local))
        return false;
    uh_cursor_suspend();
    bool begins =
        kind == UH_EDGE_BEGIN && count_untold(v.self) < UH_UNTOLD_ZONES && is_hidden(v.ring, site);
    bool ends = ends_untold(v.self, id, kind);
    if (begins)
        add_untold(v.self, id);
    if (ends)
        v.self->untold_count--;
    leave(&v);
    return begins || ends;
}

/* ---- Events ---- */

static inline uint32_t id_of(const visit *v, uh_site *site, uint32_t kind)
{
    uint32_t id = uh_site_id(site);
    return UH_LIKELY(id) ? id : uh_register(v->ring, site, kind);
}

static void record_any_edge(uh_site *site, uh_edge_kind kind)
{
    visit v;
    if (!enter_for(&v, site))
        return;
    uint32_t id = id_of(&v, site, kind == UH_EDGE_END ? UH_SITE_END : UH_SITE_ZONE);
    bool hidden = (kind == UH_EDGE_BEGIN || kind == UH_EDGE_NEXT) && is_hidden(v.ring, site);
    if (ends_untold(v.self, id, kind)) {
        v.self->untold_count--;
    } else if (!hidden) {
        tell_untold(&v);
        write_edge(&v, id, kind);
    } else if (kind == UH_EDGE_BEGIN) {
        begin_hidden(&v, id);
    } else if (count_untold(v.self) == 0) {
        write_edge(&v, id, UH_EVENT_HIDDEN_NEXT);
    }
    leave(&v);
}

void uh_record_edge(uh_site *site, uh_edge_kind kind)
{
#if !defined(UH_INLINES_EVENTS)
    if (uh_thread_try_edge(site, kind))
        return;
#endif
    if (!try_untold(site, kind))
        record_any_edge(site, kind);
}

static uint32_t site_kind_for(uh_payload_type type)
{
    if (uh_payload_has_key(type))
        return UH_SITE_KEY;
    if (type == UH_PAYLOAD_COUNTER || type == UH_PAYLOAD_FLOW)
        return type == UH_PAYLOAD_FLOW ? UH_SITE_FLOW : UH_SITE_COUNTER;
    return uh_payload_is_a_tracks(type) ? UH_SITE_FRAME : UH_SITE_ZONE;
}

static void write_long(const visit *v, uint32_t id, uh_payload_type type, const void *payload,
                       size_t size)
{
    uh_thread_write(v->local, v->ring, id, UH_EVENT_LONG, type, (uh_span){payload, size});
}

static void write_frame(const visit *v, const uh_site *site, uh_payload_type type, uh_span payload)
{
    bool hidden = is_paused();
    if (hidden && type == UH_PAYLOAD_FRAME) {
        begin_hidden(v, uh_site_id(site));
        return;
    }
    int64_t budget_ns = uh_setting_value(&v->ring->settings, uh_site_setting(site));
    double budget_ms = (double)budget_ns / 1e6;
    tell_untold(v);
    write_long(v, uh_site_id(site), hidden ? UH_PAYLOAD_HIDDEN_MARK : type,
               budget_ns == UH_UNSET ? (const void *)payload.data : &budget_ms, sizeof budget_ms);
}

static void write_crossing(const visit *v, uint32_t id, uh_payload_type type, uint64_t crossing_id)
{
    uh_crossing crossing = {crossing_id, is_paused()};
    write_long(v, id, type, &crossing, sizeof crossing);
}

/* Metadata goes with its zone. In a pause, that is all of a track's that may be recorded. */
static bool is_wanted(const visit *v, uh_payload_type type)
{
    if (uh_payload_has_key(type))
        return count_untold(v->self) == 0;
    return !uh_payload_is_a_tracks(type) || !is_paused();
}

void uh_record_long(uh_site *site, uh_payload_type type, uh_span payload)
{
    visit v;
    if (!enter_for(&v, site))
        return;
    uint32_t id = site ? id_of(&v, site, site_kind_for(type)) : 0;
    if (site && (type == UH_PAYLOAD_FRAME || type == UH_PAYLOAD_MARK))
        write_frame(&v, site, type, payload);
    else if (type == UH_PAYLOAD_ASYNC_BEGIN)
        write_crossing(&v, id, type, ((const uh_crossing *)(const void *)payload.data)->id);
    else if (is_wanted(&v, type))
        write_long(&v, id, type, payload.data, payload.size);
    leave(&v);
}

/* A stack's places are written once for each reader and track, as far as this table remembers. Any
 * thread may take any slot. Relaxed: a thread only believes what it has stored itself. */
static _Atomic uint64_t *told_slot(uint64_t mark)
{
    static _Atomic uint64_t told[1 << 14];
    return &told[(mark >> 32) % UH_COUNT(told)];
}

static uint64_t stack_mark(const uh_local *local, const uint64_t *words)
{
    uint64_t audience = (uint64_t)local->thread->claim.owner.thread << 32 | uh_process.generation;
    return words[UH_WORD_STACK] ^ uh_mix(uh_mix(audience) + (uintptr_t)local->fiber);
}

static bool is_told(uint64_t mark)
{
    return atomic_load_explicit(told_slot(mark), memory_order_relaxed) == mark;
}

static void tell_stack(const visit *v, uint32_t id, const uint64_t *words, size_t count)
{
    uint64_t mark = stack_mark(v->local, words);
    write_long(v, id, UH_PAYLOAD_ALLOCATION, words, count * sizeof *words);
    if (v->self->lost == 0)
        atomic_store_explicit(told_slot(mark), mark, memory_order_relaxed);
}

UH_APART static void visit_for_memory(uh_site *heap, uh_payload_type type, const uint64_t *words,
                                      size_t count, uh_site *to_heap)
{
    visit v;
    if (!enter_for(&v, heap))
        return;
    uint32_t id = id_of(&v, heap, UH_SITE_KEY);
    if (to_heap)
        write_long(&v, id, type, (uint64_t[]){words[0], words[1], id_of(&v, to_heap, UH_SITE_KEY)},
                   3 * sizeof *words);
    else if (count > UH_WORD_PLACES)
        tell_stack(&v, id, words, count);
    else
        write_long(&v, id, type, words, count * sizeof *words);
    leave(&v);
    if (v.local->has_exited)
        uh_record_exit();
}

void uh_record_memory(uh_site *heap, uh_payload_type type, const uint64_t *words, size_t count,
                      uh_site *to_heap)
{
    uh_local *local = uh_own_local();
    uint32_t id = uh_site_id(heap);
    if (count > UH_WORD_PLACES && local->thread && is_told(stack_mark(local, words)))
        count = UH_WORD_PLACES;
    /* Under that lock, what comes by way of the interposer is the recorder's own. */
    if (!local->in_control &&
        !UH_LIKELY(id && !to_heap && uh_thread_try_words(local, id, type, words, count)))
        visit_for_memory(heap, type, words, count, to_heap);
}

void uh_record_switch(const void *fiber, const char *name)
{
    bool records = !uh_process.decided || uh_process.readers;
    uh_site *site =
        name && records ? uh_named_site(NULL, name, strlen(name), UH_NAMING_FIBER) : NULL;
    uint32_t id = site && uh_site_id(site) != UH_OVERFLOW_SITE ? uh_site_id(site) : 0;
    visit v;
    if (records && enter_for(&v, site)) {
        tell_untold(&v);
        write_crossing(&v, id, UH_PAYLOAD_SWITCH, (uintptr_t)fiber);
        leave(&v);
    }
    uh_local *local = uh_own_local();
    local->fiber = fiber;
    if (local->thread) {
        local->thread->fiber_name = id;
        local->thread->has_run_fibers = true;
    }
}

/* ---- The thread itself ---- */

void uh_record_name(const char *name)
{
    visit v;
    if (!enter(&v))
        return;
    if (admit(&v)) {
        uh_span text = uh_text_start(name, UH_THREAD_NAME_MAX);
        memcpy(v.self->name, text.data, text.size);
        v.self->name[text.size] = '\0';
        v.self->named = text.size > 0;
        if (v.ring)
            uh_thread_tell_name(v.local, v.ring);
    }
    leave(&v);
}

void uh_prepare_thread(void)
{
    visit v;
    if (!enter(&v))
        return;
    if (admit(&v)) {
        if (!v.self->named)
            uh_os_own_name(v.self->name);
        v.self->prepared = true;
        if (v.ring)
            uh_thread_tell_name(v.local, v.ring);
    }
    leave(&v);
    uh_control_prefault();
}

/* A zone that comes later still starts a track of its own. */
void uh_record_exit(void)
{
    visit v;
    uh_own_local()->has_exited = true;
    if (!uh_own_local()->thread)
        return;
    /* It may have been cancelled, or have jumped, out of the middle of an event. */
    uh_cursor_restore(UH_CURSOR_CLOSED);
    if (!uh_process.decided || !enter(&v))
        return;
    if (v.ring && (v.self->known || v.self->lost > 0)) {
        uh_thread_tell_name(v.local, v.ring);
        write_long(&v, 0, UH_PAYLOAD_EXIT, NULL, 0);
    }
    uh_thread_retire(v.local);
    leave(&v);
}

void uh_record_farewell(void)
{
    visit v;
    if (!uh_process.decided || !enter(&v))
        return;
    if (v.ring && v.self && v.self->known)
        uh_thread_tell_name(v.local, v.ring);
    leave(&v);
}
