#include "drain/intake.h"

#include "drain/losses.h"
#include "drain/pass.h"
#include "drain/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    QUARANTINE = 3, /* full sweeps for which a block with a senseless owner may still be in use */
    SURVEY_WORDS = 4 * UH_RING_BLOCKS, /* the owners, and the pages that come in with a few more */
};

typedef struct thread {
    uint32_t serial;
    uint16_t sequence; /* of the block that comes next */
    bool placed;       /* that is known */
    bool overtaken;    /* an earlier full sweep saw a later block than that */
    uh_stream stream;
} thread;

/* What the drain knows of a block, out of the program's reach. */
typedef struct block_state {
    uint64_t owner; /* the last sound word, or 0 */
    uint64_t base;
    uint32_t taken; /* words; 0 until the header is read */
    uint8_t suspect_sweeps;
    bool unreadable;
    bool passed; /* only other readers keep it from being free */
} block_state;

/* A block, as the survey saw it. */
typedef struct sighting {
    thread *thread;
    uint32_t block;
    uint32_t committed; /* words; 0 if the commit word makes no sense */
    uh_owner owner;
    uint16_t distance; /* from the thread's next block */
} sighting;

struct uh_intake {
    uh_process_context process;
    uh_crossings crossings;
    uh_seat seat;
    block_state blocks[UH_RING_BLOCKS];

    thread **threads; /* by serial */
    size_t thread_count;
    size_t thread_capacity;

    uh_sweep sweep;
    int64_t began; /* a time before the sweep's survey, in units */
    sighting *sightings;
    size_t sighting_count;
    size_t sighting_capacity;
    size_t sighted_words; /* in those blocks, written or not */

    bool scribbled;   /* the table of owners, since the last sweep */
    int64_t swept_ns; /* the time of the last full sweep */
    uh_losses losses;
    int64_t settings[UH_SETTING_SLOTS]; /* one more than the values that the receiver has */
};

static int64_t now_ns(const uh_intake *intake)
{
    return uh_process_now(&intake->process) * uh_process_unit_ns(&intake->process);
}

uh_intake *uh_intake_new(uh_process_context context, const uh_ring_origin *origin, uh_seat seat)
{
    uh_intake *intake = uh_allocate(sizeof *intake);
    if (!intake)
        return NULL;
    uh_ledger *ledger = context.ledger;
    context.sites = (uh_sites){.ledger = ledger, .ring = context.ring};
    context.id = uh_ledger_next_id(ledger, &ledger->processes);
    context.pid = origin->pid;
    context.late = seat.late;
    intake->process = context;
    intake->process.heaps = (uh_heaps){.sites = &intake->process.sites,
                                       .process = context.id,
                                       .pid = context.pid,
                                       .unit_ns = (uint32_t)uh_process_unit_ns(&context),
                                       .blind = seat.late};
    intake->crossings.process = &intake->process;
    intake->seat = seat;
    intake->swept_ns = now_ns(intake);
    if (seat.late)
        uh_losses_forgive(&intake->losses, context.ring);

    char pid[24];
    snprintf(pid, sizeof pid, "%" PRId64, origin->pid);
    struct uh_process_record process = {intake->process.id, uh_text(pid),
                                        uh_text(origin->executable), uh_text(origin->build_id),
                                        uh_text(origin->uses_counter ? "cycle counter" : "os")};
    uh_ledger_define(ledger, &(uh_record){UH_RECORD_PROCESS, .process = process});
    return intake;
}

/* ---- Threads ---- */

static size_t thread_position(const uh_intake *intake, uint32_t serial)
{
    size_t low = 0;
    for (size_t high = intake->thread_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (intake->threads[middle]->serial < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL if memory runs out. */
static thread *thread_of(uh_intake *intake, uint32_t serial)
{
    size_t position = thread_position(intake, serial);
    if (position < intake->thread_count && intake->threads[position]->serial == serial)
        return intake->threads[position];

    thread *t = uh_allocate(sizeof *t);
    if (!t ||
        !uh_grow(&intake->threads, &intake->thread_capacity, intake->thread_count + 1,
                 sizeof(thread *)) ||
        !uh_stream_open(&t->stream, &intake->crossings)) {
        uh_free(t);
        return NULL;
    }
    t->serial = serial;
    t->placed = intake->seat.generation == 0;
    thread **slot = &intake->threads[position];
    memmove(slot + 1, slot, (intake->thread_count++ - position) * sizeof(thread *));
    return *slot = t;
}

static void close_thread(uh_intake *intake, thread *t)
{
    size_t position = thread_position(intake, t->serial);
    thread **slot = &intake->threads[position];
    memmove(slot, slot + 1, (--intake->thread_count - position) * sizeof(thread *));
    uh_stream_close(&t->stream);
    uh_free(t);
}

/* ---- The survey ---- */

/* Mends an owner that the program wrote over. Relaxed, as no data goes with these words; and by
 * exchange, as a thread may be changing one at this moment. */
static void mend_owner(uh_intake *intake, size_t block, uint64_t word)
{
    block_state *state = &intake->blocks[block];
    if (!state->owner) {
        intake->scribbled |= state->suspect_sweeps == 0;
        if (intake->sweep == UH_SWEEP_SEALED || ++state->suspect_sweeps < QUARANTINE)
            return;
        state->suspect_sweeps = 0;
    }
    atomic_compare_exchange_strong_explicit(&intake->process.ring->owners[block], &word,
                                            state->owner, memory_order_relaxed,
                                            memory_order_relaxed);
    uh_ring_reassure(intake->process.ring);
}

/* Copies out a block's header. Returns false if it is not sound. */
static bool read_header(const uh_intake *intake, size_t block, uh_owner owner,
                        uh_ring_header *header)
{
    memcpy(header, uh_ring_block(intake->process.ring, block) + 1, sizeof *header);
    return header->check == uh_header_check(header, uh_stamp(owner, block));
}

/* A reader that joined late starts a thread at the first block that is for it. */
static void place(uh_intake *intake, thread *t, size_t block, uh_owner owner)
{
    uh_ring_header header;
    t->placed = read_header(intake, block, owner, &header) &&
                header.earlier_generation < intake->seat.generation;
    t->sequence = t->placed ? owner.sequence : t->sequence;
}

static void sight(uh_intake *intake, size_t block, uh_owner owner)
{
    thread *t = thread_of(intake, owner.thread);
    if (!t || !uh_grow(&intake->sightings, &intake->sighting_capacity, intake->sighting_count + 1,
                       sizeof *intake->sightings)) {
        uh_ledger_fail(intake->process.ledger, ENOMEM);
        return;
    }
    if (!t->placed)
        place(intake, t, block, owner);
    /* Acquire: the events that this counts are in memory. */
    uint64_t commit = atomic_load_explicit(uh_shared(uh_ring_block(intake->process.ring, block)),
                                           memory_order_acquire);
    uint32_t words = (uint32_t)commit;
    bool sound = commit >> 32 == uh_stamp(owner, block) && words <= uh_ring_block_words(block) &&
                 words >= UH_FIRST_EVENT && words >= intake->blocks[block].taken;
    intake->sighted_words += uh_ring_block_words(block);
    intake->sightings[intake->sighting_count++] =
        (sighting){t, (uint32_t)block, sound ? words : 0, owner, 0};
}

static void survey_block(uh_intake *intake, size_t block, uint64_t word)
{
    block_state *state = &intake->blocks[block];
    bool is_known = state->owner >> 2 == word >> 2;
    if (state->passed && !is_known)
        *state = (block_state){0};
    if (!word && !state->owner)
        return;

    uh_owner owner;
    if (!uh_owner_parse(word, block, &owner)) {
        mend_owner(intake, block, word);
        /* The block itself may well be whole. */
        if (!uh_owner_parse(state->owner, block, &owner))
            return;
    } else if (is_known && !state->passed) {
        state->owner = word;
    } else if (!is_known && uh_block_is_for(intake->process.ring, intake->seat, block, owner)) {
        *state = (block_state){.owner = word};
    } else {
        if (state->passed || owner.state == UH_BLOCK_SEALED)
            uh_block_pass(intake->process.ring, intake->seat, block, owner);
        return;
    }
    if (owner.state == UH_BLOCK_SEALED ||
        (owner.state == UH_BLOCK_OPEN && intake->sweep != UH_SWEEP_SEALED))
        sight(intake, block, owner);
}

size_t uh_intake_survey(uh_intake *intake, uh_sweep sweep)
{
    /* Only a full sweep lets what is held back shrink. */
    bool is_behind = sweep == UH_SWEEP_SEALED &&
                     (intake->crossings.backlog.count > 0 || intake->process.heaps.deed_count > 0);
    intake->sweep = is_behind ? UH_SWEEP_ALL : sweep;
    intake->began = uh_process_now(&intake->process);
    intake->sighting_count = 0;
    intake->sighted_words = 0;
    for (size_t block = 0; block < UH_RING_BLOCKS; block++) {
        /* Acquire: an open block has its header, and a sealed one its last commit. */
        uint64_t word =
            atomic_load_explicit(&intake->process.ring->owners[block], memory_order_acquire);
        if (word || intake->blocks[block].owner)
            survey_block(intake, block, word);
    }
    uh_losses_look(&intake->losses, intake->process.ring, now_ns(intake));
    return SURVEY_WORDS + intake->sighted_words;
}

/* ---- Reading ---- */

static size_t read_block(uh_intake *intake, const sighting *seen)
{
    block_state *state = &intake->blocks[seen->block];
    const uint64_t *words = uh_ring_block(intake->process.ring, seen->block);
    uh_stream *stream = &seen->thread->stream;
    if (state->taken == 0) {
        uh_ring_header header;
        state->unreadable = !read_header(intake, seen->block, seen->owner, &header);
        state->taken = UH_FIRST_EVENT;
        state->base = header.base;
        if (state->unreadable)
            uh_stream_lose(stream);
        else
            intake->losses.homeless.told += uh_stream_enter(stream, &header);
    }
    if (state->unreadable || seen->committed == 0)
        return 0;
    size_t count = seen->committed - state->taken;
    uh_stream_read(stream, (uh_events){state->base, words + state->taken, count});
    state->taken = seen->committed;
    return count;
}

static void release(uh_intake *intake, const sighting *seen)
{
    intake->blocks[seen->block].passed = true;
    uh_block_pass(intake->process.ring, intake->seat, seen->block, seen->owner);
    seen->thread->sequence++;
    seen->thread->overtaken = false;
}

/* Reads one thread's blocks, in order.
 *
 * A survey can see a block and miss the one before it, or its seal, which it passed just too soon.
 * But the next survey cannot, so what is missing then was written over. */
static size_t read_thread(uh_intake *intake, const sighting *seen, const sighting *end)
{
    thread *t = seen->thread;
    /* Threads go on when one of the program's own readers leaves. */
    bool last = intake->sweep == UH_SWEEP_LAST && intake->seat.reader == UH_COLLECTOR_READER;
    bool overtaken = t->overtaken && intake->sweep == UH_SWEEP_ALL;
    size_t words = 0;
    for (; seen < end; seen++, overtaken = false) {
        if (!t->placed || seen->owner.sequence != t->sequence) {
            if (!overtaken && !last)
                break;
            uh_stream_lose(&t->stream);
            t->sequence = seen->owner.sequence;
            t->placed = true;
            overtaken = false;
        }
        words += read_block(intake, seen);
        bool finished =
            seen->owner.state == UH_BLOCK_SEALED || (seen + 1 < end && (overtaken || last));
        if (seen->committed == 0 && (finished || last))
            uh_stream_lose(&t->stream);
        if (!finished) {
            seen++;
            break;
        }
        release(intake, seen);
        if (t->stream.exited && seen + 1 == end) {
            close_thread(intake, t);
            return words;
        }
    }
    t->overtaken |= seen < end && intake->sweep != UH_SWEEP_SEALED;
    return words;
}

static int by_thread_then_order(const void *left, const void *right)
{
    const sighting *a = left;
    const sighting *b = right;
    if (a->owner.thread != b->owner.thread)
        return a->owner.thread < b->owner.thread ? -1 : 1;
    return (int)a->distance - (int)b->distance;
}

static void note_settings(uh_intake *intake)
{
    const uh_settings *settings = &intake->process.ring->settings;
    for (uint32_t slot = 1, end = uh_settings_end(settings); slot < end; slot++) {
        uh_setting setting;
        if (uh_setting_value(settings, slot) + 1 == intake->settings[slot] ||
            !uh_settings_read(settings, slot, &setting))
            continue;
        intake->settings[slot] = setting.record.value + 1;
        setting.record.process = intake->process.id;
        setting.record.time_ns = now_ns(intake);
        uh_ledger_define(intake->process.ledger,
                         &(uh_record){UH_RECORD_SETTING, .setting = setting.record});
    }
}

/* A pause that is never resumed has no event. Relaxed: the check shows if the two do not agree. */
static void note_last_pause(uh_intake *intake)
{
    uint64_t since = atomic_load_explicit(&intake->process.ring->paused_ns, memory_order_relaxed);
    uint64_t check =
        atomic_load_explicit(&intake->process.ring->paused_check, memory_order_relaxed);
    if (since && (since ^ check) == UH_RING_YES)
        uh_process_note_pause(&intake->process, (int64_t)since, now_ns(intake));
}

static void end_full_sweep(uh_intake *intake)
{
    bool last = intake->sweep == UH_SWEEP_LAST;
    uh_crossings_settle(&intake->crossings, intake->began);
    uh_heaps_settle(&intake->process.heaps, intake->began);
    uh_sites_update(&intake->process.sites);
    uh_losses_write(&intake->losses, &intake->process.sites, last);
    note_settings(intake);
    if (last)
        note_last_pause(intake);
    if (intake->scribbled)
        uh_ledger_gap(
            intake->process.ledger,
            (struct uh_gap_record){0, UH_GAP_SCRIBBLED, intake->swept_ns, now_ns(intake), 0});
    intake->scribbled = false;
    intake->swept_ns = now_ns(intake);
}

size_t uh_intake_read(uh_intake *intake)
{
    if (intake->process.clocks[1]->jumped)
        uh_process_distrust_counter(&intake->process);
    sighting *sightings = intake->sightings;
    size_t count = intake->sighting_count;
    for (size_t i = 0; i < count; i++)
        sightings[i].distance =
            (uint16_t)(sightings[i].owner.sequence - sightings[i].thread->sequence);
    if (count > 1)
        qsort(sightings, count, sizeof *sightings, by_thread_then_order);
    size_t words = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sightings[end].owner.thread == sightings[first].owner.thread)
            end++;
        words += read_thread(intake, sightings + first, sightings + end);
    }

    uh_losses_date(&intake->losses, now_ns(intake));
    if (intake->sweep != UH_SWEEP_SEALED)
        end_full_sweep(intake);
    return words;
}

void uh_intake_shed(uh_intake *intake, bool shedding)
{
    intake->process.shedding = shedding;
}

void uh_intake_flush(uh_intake *intake)
{
    for (size_t i = 0; i < intake->thread_count; i++)
        uh_stream_flush(&intake->threads[i]->stream);
    uh_crossings_flush(&intake->crossings);
    uh_heaps_flush(&intake->process.heaps);
}

void uh_intake_refuse_more(uh_intake *intake)
{
    if (intake->seat.reader == UH_COLLECTOR_READER)
        uh_say_yes(&intake->process.ring->closed);
}

void uh_intake_close(uh_intake *intake)
{
    while (intake->thread_count > 0)
        close_thread(intake, intake->threads[intake->thread_count - 1]);
    uh_crossings_close(&intake->crossings);
    uh_heaps_close(&intake->process.heaps);
    uh_sites_free(&intake->process.sites);
    uh_free(intake->threads);
    uh_free(intake->sightings);
    uh_free(intake);
}
