#include "recorder/process.h"

#include "recorder/cpu.h"
#include "recorder/local.h"
#include "recorder/registry.h"

enum {
    GATES = 256,
    MISHAP_PROBES = 16,
    COLLECTOR_BIT = 1 << UH_COLLECTOR_READER,

    /* Brought into memory at the start: what a program uses as long as the drain keeps up. */
    WARM_SMALL_BLOCKS = 64,
    WARM_LARGE_BLOCKS = 128,
};

uh_process_state uh_process;

static struct {
    uh_ring_origin origin;
    bool described; /* the origin is, which a forked child need not do again */
    bool forked;
    bool wants_prefault;
    bool ring_is_collectors;
    uh_link link;

    uh_settings settings; /* while there is no ring */

    _Atomic(uint64_t *) gates[GATES];
    atomic_int gatekeepers; /* threads that are writing to those */
    atomic_uint seats;      /* the readers, and those who are about to be */
} process;

const uh_ring_origin *uh_process_origin(void)
{
    return &process.origin;
}

/* ---- Gates ---- */

static uint64_t gate_now(void)
{
    uint32_t state = UH_GATE_CALL;
    if (uh_process.decided && !uh_process.readers)
        return 0;
    if (uh_process.decided && uh_process.uses_counter && !uh_process.paused_ns)
        state = UH_GATE_INLINE + uh_process.generation;
    return (uint64_t)uh_local_offset() << 32 | state;
}

/* Of several threads that do this at once, each finds out if it wrote a stale value. */
static void update_gates(void)
{
    process.gatekeepers++;
    uint64_t value;
    do {
        value = gate_now();
        for (size_t i = 0; i < GATES; i++) {
            uint64_t *gate = process.gates[i];
            if (gate)
                *uh_shared(gate) = value;
        }
    } while (value != gate_now());
    process.gatekeepers--;
}

static bool replace_gate(uint64_t *old, uint64_t *new)
{
    for (size_t i = 0; i < GATES; i++) {
        uint64_t *expected = old;
        if (atomic_compare_exchange_strong(&process.gates[i], &expected, new))
            return true;
    }
    return false;
}

void uh_process_add_gate(uint64_t *gate)
{
    if (replace_gate(NULL, gate))
        update_gates();
}

void uh_process_remove_gate(uint64_t *gate)
{
    replace_gate(gate, NULL);
    while (process.gatekeepers > 0)
        uh_os_sleep(1000);
    /* Its module's later destructors may have zones. */
    *uh_shared(gate) = UH_GATE_CALL;
    update_gates();
}

void uh_process_set_decided(void)
{
    uh_process.decided = true;
    update_gates();
}

/* ---- Pauses and settings ---- */

static void show_pause(void)
{
    uh_ring *ring = uh_process.ring;
    int64_t since_ns;
    do {
        since_ns = uh_process.paused_ns;
        if (ring) {
            ring->paused_ns = (uint64_t)since_ns;
            ring->paused_check = (uint64_t)since_ns ^ UH_RING_YES;
        }
    } while (since_ns != uh_process.paused_ns);
    update_gates();
}

void uh_process_pause(void)
{
    atomic_compare_exchange_strong(&uh_process.paused_ns, &(int64_t){0}, uh_monotonic_ns());
    show_pause();
}

int64_t uh_process_resume(void)
{
    int64_t since_ns = atomic_exchange(&uh_process.paused_ns, 0);
    show_pause();
    return since_ns;
}

bool uh_process_change_setting(const struct uh_setting_record *record)
{
    uh_lock(UH_LOCK_STATE);
    uh_ring *ring = uh_process.ring;
    bool changed = uh_settings_change(ring ? &ring->settings : &process.settings, record);
    uh_unlock(UH_LOCK_STATE);
    return changed;
}

/* Relaxed: no data goes with the counts. */
void uh_process_count_mishap(uh_ring *ring, uint32_t site, uh_tally_kind kind)
{
    uint64_t key = (uint64_t)site << UH_MISHAP_KIND_BITS | kind;
    size_t home = (size_t)(key * UH_GOLDEN_RATIO >> 32);
    for (size_t probe = 0; probe < MISHAP_PROBES; probe++) {
        _Atomic uint64_t *slot = &ring->mishaps[(home + probe) % UH_MISHAP_SLOTS];
        uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
        if (word == 0 &&
            atomic_compare_exchange_strong_explicit(slot, &word, key << UH_MISHAP_COUNT_BITS | 1,
                                                    memory_order_relaxed, memory_order_relaxed))
            return;
        if (word >> UH_MISHAP_COUNT_BITS == key) {
            atomic_fetch_add_explicit(slot, 1, memory_order_relaxed);
            return;
        }
    }
}

/* ---- The ring ---- */

static void describe(void)
{
    if (!process.described) {
        const char *clock = uh_os_setting("UNHITCH_CLOCK");
        uh_os_describe_program(&process.origin);
        uh_process.uses_counter = !(clock && strcmp(clock, "os") == 0) &&
                                  uh_counter_is_trustworthy(uh_os_counter_verdict());
    }
    process.described = true;
    process.origin.uses_counter = uh_process.uses_counter;
    process.origin.pid = uh_os_process_id();
}

static void prefault(uh_ring *ring, size_t small_blocks, size_t large_blocks)
{
    uh_os_prefault(ring, offsetof(uh_ring, entries));
    uh_os_prefault(ring->small, small_blocks * sizeof ring->small[0]);
    uh_os_prefault(ring->large, large_blocks * sizeof ring->large[0]);
}

void uh_process_prefault(void)
{
    process.wants_prefault = true;
    uh_ring *ring = uh_process.ring;
    if (ring) {
        prefault(ring, UH_SMALL_BLOCKS, UH_LARGE_BLOCKS);
        uh_registry_prefault(ring);
    }
}

static void install(uh_ring *ring)
{
    uh_registry_bequeath(ring);
    uh_lock(UH_LOCK_STATE);
    uh_settings_copy(&ring->settings, &process.settings);
    uh_process.ring = ring;
    uh_unlock(UH_LOCK_STATE);
    show_pause();
    /* Forked children tend to be many, and short-lived. */
    if (process.wants_prefault)
        uh_process_prefault();
    else if (!process.forked)
        prefault(ring, WARM_SMALL_BLOCKS, WARM_LARGE_BLOCKS);
}

bool uh_process_join_collector(const char *address, bool waits)
{
    describe();
    uh_ring *ring = uh_os_join_collector(address, &process.origin, &process.link);
    if (!ring)
        return false;
    process.ring_is_collectors = true;
    uh_say_yes(&ring->readers[UH_COLLECTOR_READER]);
    install(ring);
    uh_process.awaited |= waits ? COLLECTOR_BIT : 0;
    uh_process.readers |= COLLECTOR_BIT;
    return true;
}

bool uh_process_need_ring(void)
{
    if (uh_process.ring)
        return true;
    describe();
    uh_ring *ring = uh_os_map(sizeof *ring, false);
    if (ring)
        install(ring);
    return ring != NULL;
}

/* ---- Readers ---- */

bool uh_process_seat(uh_seat *seat, bool awaited)
{
    uint32_t reader = UH_COLLECTOR_READER + 1;
    while (reader < UH_READERS && (atomic_fetch_or(&process.seats, 1U << reader) & 1U << reader))
        reader++;
    if (reader == UH_READERS)
        return false;
    /* In this order, whoever sees a block of the new generation knows of the new reader. */
    uh_say_yes(&uh_process.ring->readers[reader]);
    *seat = (uh_seat){reader, ++uh_process.generation, uh_process.decided};
    if (!uh_process.readers)
        uh_process.opened_at = seat->generation;
    uh_process.awaited |= awaited ? 1U << reader : 0;
    uh_process.readers |= 1U << reader;
    update_gates();
    return true;
}

void uh_process_unseat(uh_seat seat)
{
    uint32_t others = ~(1U << seat.reader);
    uh_process.ring->readers[seat.reader] = 0;
    uh_process.awaited &= others;
    uh_process.readers &= others;
    process.seats &= others;
    update_gates();
}

void uh_process_heed_ring(uh_ring *ring)
{
    if ((uh_process.readers & COLLECTOR_BIT) && uh_says_yes(&ring->closed))
        uh_process_unseat((uh_seat){0});
    if (uh_process.uses_counter && uh_says_yes(&ring->distrusted)) {
        uh_process.uses_counter = false;
        uh_process.generation++;
        update_gates();
    }
}

void uh_process_check_collector(void)
{
    if ((uh_process.readers & COLLECTOR_BIT) &&
        (uh_says_yes(&uh_process.ring->closed) || !uh_os_collector_lives(&process.link)))
        uh_process_unseat((uh_seat){0});
}

/* ---- The end ---- */

void uh_process_forked(void)
{
    uh_ring *ring = uh_process.ring;
    if (ring) {
        uh_registry_inherit(ring);
        memset(&process.settings, 0, sizeof process.settings);
        uh_settings_copy(&process.settings, &ring->settings);
        if (process.ring_is_collectors)
            uh_os_leave_collector(ring);
        else
            uh_os_unmap(ring, sizeof *ring);
    }
    process.forked = true;
    process.wants_prefault = false;
    process.ring_is_collectors = false;
    process.gatekeepers = 0;
    process.seats = 0;
    uh_process.ring = NULL;
    uh_process.decided = uh_process.decided && !uh_process.readers;
    uh_process.readers = 0;
    uh_process.awaited = 0;
    update_gates();
}

void uh_process_unloading(void)
{
    uh_os_leave_roll(&process.link);
    uh_ring *ring = uh_process.ring;
    uh_process.readers = 0;
    uh_process_set_decided();
    if (ring)
        uh_os_discard(ring, sizeof *ring);
}
