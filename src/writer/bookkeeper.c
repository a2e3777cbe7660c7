#include "writer/bookkeeper.h"

#include "writer/packer.h"
#include "writer/places.h"

#include <errno.h>

enum {
    BLOCK_EVENTS = 32768,
    COUNTER_NS = 1000000, /* between samples of live bytes, which keep the peak in between too */
    EARLY_FREES = 16,
    LOOK_AHEAD = 16,     /* deeds */
    CACHED_SLOTS = 8192, /* a table of fewer stays in the cache anyway */
};

typedef struct live {
    uh_allocation allocation; /* with times in units */
    uint32_t heap;            /* that it was made in */
    uint32_t thread;
    union {
        bool follows_closely; /* it took over its key from one whose free is yet to come */
        uint32_t next_free;   /* one more than the index of the next unused entry, or 0 */
    };
} live;

typedef struct account {
    uh_heap_sampling sampling;
    uint32_t counter_site; /* 0 if the heap is not this bookkeeper's */
    double bytes;
    double peak; /* since the last sample */
    int64_t sampled;
} account;

struct uh_bookkeeper {
    uh_stacks *stacks;
    uh_packer *counters;
    uint32_t unit_ns;
    int64_t slip;
    int64_t now;
    uh_book_errors errors;

    bool trusts_keys;
    uh_places places; /* by key: one more than an index in `lives` */
    live *lives;
    size_t live_count;
    size_t live_capacity;
    uint32_t first_free;

    uh_heap_deed early[EARLY_FREES]; /* frees whose allocations may be yet to come, oldest first */
    size_t early_count;

    account *accounts; /* by heap, less `first_heap` */
    size_t account_capacity;
    uint32_t first_heap;
    int64_t sample_due;

    uh_block block;
    uh_heap_columns columns;
};

static void fail(const uh_bookkeeper *keeper)
{
    uh_writer_fail(keeper->stacks->writer, ENOMEM);
}

uh_bookkeeper *uh_bookkeeper_new(uh_stacks *stacks, uint32_t track, uint32_t unit_ns, int64_t slip)
{
    uh_bookkeeper *keeper = uh_allocate(sizeof *keeper);
    uh_packer *counters = keeper ? uh_packer_new(stacks->writer, track, unit_ns) : NULL;
    if (!counters) {
        uh_writer_fail(stacks->writer, ENOMEM);
        uh_free(keeper);
        return NULL;
    }
    keeper->stacks = stacks;
    keeper->counters = counters;
    keeper->unit_ns = unit_ns;
    keeper->slip = slip;
    keeper->block = (uh_block){.kind = UH_BLOCK_MEMORY, .track = track};
    return keeper;
}

/* ---- Live bytes ---- */

static account *account_of(const uh_bookkeeper *keeper, uint32_t heap)
{
    return &keeper->accounts[heap - keeper->first_heap];
}

void uh_bookkeeper_define(uh_bookkeeper *keeper, struct uh_heap_record heap, uint32_t counter_site)
{
    if (!keeper->first_heap)
        keeper->first_heap = (uint32_t)heap.id;
    if (!uh_grow(&keeper->accounts, &keeper->account_capacity,
                 (size_t)heap.id - keeper->first_heap + 1, sizeof *keeper->accounts)) {
        fail(keeper);
        return;
    }
    account *a = account_of(keeper, (uint32_t)heap.id);
    a->sampling = uh_heap_sampling_of(&heap);
    a->counter_site = counter_site;
    uh_writer_define(keeper->stacks->writer, &(uh_record){UH_RECORD_HEAP, .heap = heap});
}

static void sample(uh_bookkeeper *keeper, account *a, double bytes)
{
    int64_t whole = bytes < 0x1p62 ? (int64_t)(bytes + 0.5) : INT64_C(1) << 62;
    uh_record note = uh_counter_note(a->counter_site, (double)whole);
    if (whole != a->sampled)
        uh_packer_note(keeper->counters, keeper->now, &note);
    a->sampled = whole;
}

static void sample_accounts(uh_bookkeeper *keeper)
{
    for (size_t i = 0; i < keeper->account_capacity; i++) {
        account *a = &keeper->accounts[i];
        if (a->peak > (double)a->sampled)
            sample(keeper, a, a->peak);
        sample(keeper, a, a->bytes);
        a->peak = 0;
    }
}

static void book(uh_bookkeeper *keeper, const live *l, double sign)
{
    const uh_allocation *allocation = &l->allocation;
    account *a = account_of(keeper, allocation->moved_to ? allocation->moved_to : l->heap);
    a->bytes += sign * uh_estimate_of(account_of(keeper, l->heap)->sampling, allocation->size,
                                      allocation->samples)
                           .bytes;
    a->peak = a->bytes > a->peak ? a->bytes : a->peak;
}

/* ---- Blocks ---- */

static void end_block(uh_bookkeeper *keeper)
{
    if (keeper->block.zones == 0)
        return;
    uh_put_varint(&keeper->columns.of[UH_COLUMN_OPEN], keeper->unit_ns);
    uh_columns columns = {0};
    for (size_t id = 0; id < UH_COUNT(keeper->columns.of); id++) {
        if (keeper->columns.of[id].failed)
            fail(keeper);
        columns.of[id] = uh_buffer_span(&keeper->columns.of[id]);
        keeper->columns.of[id].size = 0;
    }
    keeper->block.end_ns = keeper->now * keeper->unit_ns;
    uh_stacks_flush(keeper->stacks);
    uh_writer_add_block(keeper->stacks->writer, keeper->block, &columns);
    keeper->block.begin_ns = keeper->block.end_ns;
    keeper->block.zones = 0;
}

static void write_event(uh_bookkeeper *keeper, uh_heap_event_kind kind, int64_t time, const live *l,
                        uint32_t to_heap)
{
    if (keeper->block.zones == BLOCK_EVENTS)
        end_block(keeper);
    if (time >= keeper->sample_due) {
        sample_accounts(keeper);
        keeper->sample_due = time + COUNTER_NS / keeper->unit_ns;
    }
    uh_put_heap_event(&keeper->columns, &(uh_heap_event){kind, to_heap, time, l->allocation},
                      keeper->now);
    keeper->block.zones++;
    keeper->now = time;
}

/* ---- Deeds ----
 *
 * A clock that is read without a fence may put a free just before its allocation on another thread,
 * or just after the next allocation at that address. Both are put right if they are within the
 * slip. */

static void release(uh_bookkeeper *keeper, uint64_t key, uint32_t place, int64_t time)
{
    live *l = &keeper->lives[place - 1];
    write_event(keeper, UH_HEAP_FREES, time, l, 0);
    book(keeper, l, -1);
    uh_places_remove(&keeper->places, key);
    l->next_free = keeper->first_free;
    keeper->first_free = place;
}

/* Gives a key to an entry. Returns whether another had it. */
static bool occupy(uh_bookkeeper *keeper, uint64_t key, uint32_t place, int64_t time)
{
    uint32_t earlier = keeper->trusts_keys ? 0 : uh_places_get(&keeper->places, key);
    if (earlier) {
        keeper->errors.missing_frees++;
        release(keeper, key, earlier, time);
    }
    if (!uh_places_add(&keeper->places, key, place))
        fail(keeper);
    return earlier != 0;
}

static void forget_early_free(uh_bookkeeper *keeper, size_t index)
{
    memmove(&keeper->early[index], &keeper->early[index + 1],
            (--keeper->early_count - index) * sizeof *keeper->early);
}

static bool takes_early_free(uh_bookkeeper *keeper, const uh_heap_deed *deed)
{
    while (keeper->early_count > 0 && deed->time - keeper->early[0].time >= keeper->slip)
        forget_early_free(keeper, 0);
    for (size_t i = 0; i < keeper->early_count; i++) {
        if (keeper->early[i].key == deed->key && keeper->early[i].thread != deed->thread) {
            forget_early_free(keeper, i);
            keeper->errors.stray_frees--;
            return true;
        }
    }
    return false;
}

static void allocate(uh_bookkeeper *keeper, const uh_heap_deed *deed, int64_t time)
{
    uint32_t place = keeper->first_free;
    if (place) {
        keeper->first_free = keeper->lives[place - 1].next_free;
        if (keeper->first_free) {
            UH_PREFETCH(&keeper->lives[keeper->first_free - 1]);
            UH_PREFETCH(&keeper->lives[keeper->first_free - 1].next_free);
        }
    } else if (keeper->live_count < UINT32_MAX &&
               uh_grow(&keeper->lives, &keeper->live_capacity, keeper->live_count + 1,
                       sizeof *keeper->lives)) {
        place = (uint32_t)++keeper->live_count;
    } else {
        fail(keeper);
        return;
    }
    live *l = &keeper->lives[place - 1];
    *l = (live){{deed->origin, 0, deed->size, deed->samples, time, 0},
                deed->heap,
                deed->thread,
                .follows_closely = occupy(keeper, deed->key, place, time)};
    write_event(keeper, UH_HEAP_ALLOCATES, time, l, 0);
    book(keeper, l, 1);
    if (keeper->early_count > 0 && takes_early_free(keeper, deed))
        release(keeper, deed->key, place, time);
}

static void promote(uh_bookkeeper *keeper, const uh_heap_deed *deed, uint32_t place, int64_t time)
{
    live *l = &keeper->lives[place - 1];
    if (deed->new_key != deed->key) {
        uh_places_remove(&keeper->places, deed->key);
        occupy(keeper, deed->new_key, place, time);
    }
    if (deed->heap == (l->allocation.moved_to ? l->allocation.moved_to : l->heap))
        return;
    write_event(keeper, UH_HEAP_PROMOTES, time, l, deed->heap);
    book(keeper, l, -1);
    l->allocation.moved_to = deed->heap;
    l->allocation.moved_ns = time;
    book(keeper, l, 1);
}

static void add(uh_bookkeeper *keeper, const uh_heap_deed *deed)
{
    int64_t time = uh_max(deed->time, keeper->now);
    if (deed->kind == UH_HEAP_ALLOCATES) {
        allocate(keeper, deed, time);
        return;
    }
    uint32_t place = uh_places_get(&keeper->places, deed->key);
    live *l = place ? &keeper->lives[place - 1] : NULL;
    if (!l) {
        keeper->errors.stray_frees++;
        if (keeper->early_count == EARLY_FREES)
            forget_early_free(keeper, 0);
        if (deed->kind == UH_HEAP_FREES)
            keeper->early[keeper->early_count++] = *deed;
    } else if (deed->kind == UH_HEAP_PROMOTES) {
        promote(keeper, deed, place, time);
    } else if (l->follows_closely && l->thread != deed->thread &&
               time - l->allocation.born_ns < keeper->slip) {
        l->follows_closely = false;
        keeper->errors.missing_frees--;
    } else {
        release(keeper, deed->key, place, time);
    }
}

/* A deed on an old allocation would wait for memory twice: for its key's slot, and then for its
 * entry. */
static void look_ahead(uh_bookkeeper *keeper, const uh_heap_deed *deeds, size_t count)
{
    uh_places *places = &keeper->places;
    if (places->old.capacity < CACHED_SLOTS || count <= LOOK_AHEAD)
        return;
    const uh_heap_deed *later = &deeds[LOOK_AHEAD];
    if (later->kind == UH_HEAP_ALLOCATES)
        uh_places_expect_add(places, later->key);
    if (later->kind != UH_HEAP_ALLOCATES || !keeper->trusts_keys)
        uh_places_expect_get(places, later->key);

    const uh_heap_deed *soon = &deeds[LOOK_AHEAD / 2];
    uint32_t place = soon->kind == UH_HEAP_ALLOCATES ? 0 : uh_places_get(places, soon->key);
    if (place) {
        UH_PREFETCH(&keeper->lives[place - 1]);
        UH_PREFETCH(&keeper->lives[place - 1].next_free);
    }
}

void uh_bookkeeper_trust_keys(uh_bookkeeper *keeper)
{
    keeper->trusts_keys = true;
}

void uh_bookkeeper_add(uh_bookkeeper *keeper, const uh_heap_deed *deeds, size_t count)
{
    for (size_t i = 0; i < count && !uh_writer_error(keeper->stacks->writer); i++) {
        look_ahead(keeper, deeds + i, count - i);
        add(keeper, deeds + i);
    }
}

/* An error that was told, and then put right, leaves a count below 0 for the next to make up. */
uh_book_errors uh_bookkeeper_flush(uh_bookkeeper *keeper)
{
    end_block(keeper);
    sample_accounts(keeper);
    uh_packer_flush(keeper->counters);
    uh_book_errors errors = {uh_max(keeper->errors.stray_frees, 0),
                             uh_max(keeper->errors.missing_frees, 0)};
    keeper->errors.stray_frees -= errors.stray_frees;
    keeper->errors.missing_frees -= errors.missing_frees;
    return errors;
}

uh_book_errors uh_bookkeeper_close(uh_bookkeeper *keeper)
{
    uh_book_errors errors = uh_bookkeeper_flush(keeper);
    uh_packer_close(keeper->counters, keeper->now);
    for (size_t id = 0; id < UH_COUNT(keeper->columns.of); id++)
        uh_buffer_free(&keeper->columns.of[id]);
    uh_table_clear(&keeper->places.old);
    uh_free(keeper->lives);
    uh_free(keeper->accounts);
    uh_free(keeper);
    return errors;
}
