#include "drain/intake.h"

#include "drain/losses.h"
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
    uh_ring *ring;
    block_state blocks[UH_RING_BLOCKS];

    thread **threads; /* by serial */
    size_t thread_count;
    size_t thread_capacity;

    uh_sweep sweep;
    sighting *sightings;
    size_t sighting_count;
    size_t sighting_capacity;
    size_t sighted_words; /* in those blocks, written or not */

    bool scribbled;   /* the table of owners, since the last sweep */
    int64_t swept_ns; /* the time of the last full sweep */
    uh_losses losses;
};

static int64_t now_ns(const uh_intake *intake)
{
    return uh_timebase_now(intake->process.timebase) * intake->process.timebase->unit_ns;
}

uh_intake *uh_intake_new(uh_ledger *ledger, const uh_timebase *timebase, uh_ring *ring,
                         const uh_ring_origin *origin)
{
    uh_intake *intake = uh_allocate(sizeof *intake);
    if (!intake)
        return NULL;
    intake->ring = ring;
    intake->process = (uh_process_context){ledger,
                                           timebase,
                                           {.ledger = ledger, .ring = ring},
                                           uh_ledger_next_id(ledger, &ledger->processes),
                                           origin->pid};
    intake->swept_ns = now_ns(intake);

    char pid[24];
    snprintf(pid, sizeof pid, "%" PRId64, origin->pid);
    struct uh_process_record process = {intake->process.id, uh_text(pid),
                                        uh_text(origin->executable), uh_text(origin->build_id),
                                        uh_text(origin->uses_counter ? "cycle counter" : "os")};
    uh_writer_define(ledger->writer, &(uh_record){UH_RECORD_PROCESS, .process = process});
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
        !uh_stream_open(&t->stream, &intake->process)) {
        uh_free(t);
        return NULL;
    }
    t->serial = serial;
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

/* Release: a thread that sees this also sees the blocks that were freed. */
void uh_intake_reassure(uh_intake *intake)
{
    atomic_fetch_add_explicit(&intake->ring->progress, 1, memory_order_release);
}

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
    atomic_compare_exchange_strong_explicit(&intake->ring->owners[block], &word, state->owner,
                                            memory_order_relaxed, memory_order_relaxed);
    uh_intake_reassure(intake);
}

static void sight(uh_intake *intake, size_t block, uh_owner owner)
{
    thread *t = thread_of(intake, owner.thread);
    if (!t || !uh_grow(&intake->sightings, &intake->sighting_capacity, intake->sighting_count + 1,
                       sizeof *intake->sightings)) {
        uh_writer_fail(intake->process.ledger->writer, ENOMEM);
        return;
    }
    /* Acquire: the events that this counts are in memory. */
    uint64_t commit = __atomic_load_n(uh_ring_block(intake->ring, block), __ATOMIC_ACQUIRE);
    uint32_t words = (uint32_t)commit;
    bool sound = commit >> 32 == uh_stamp(owner, block) && words <= uh_ring_block_words(block) &&
                 words >= UH_FIRST_EVENT && words >= intake->blocks[block].taken;
    intake->sighted_words += uh_ring_block_words(block);
    intake->sightings[intake->sighting_count++] = (sighting){
        t, (uint32_t)block, sound ? words : 0, owner, (uint16_t)(owner.sequence - t->sequence)};
}

static void survey_block(uh_intake *intake, size_t block, uint64_t word)
{
    block_state *state = &intake->blocks[block];
    uh_owner owner;
    if (!uh_owner_parse(word, block, &owner)) {
        mend_owner(intake, block, word);
        /* The block itself may well be whole. */
        if (!uh_owner_parse(state->owner, block, &owner))
            return;
    } else if (state->owner >> 2 != word >> 2) {
        *state = (block_state){.owner = word};
    } else {
        state->owner = word;
    }
    if (owner.state == UH_BLOCK_SEALED ||
        (owner.state == UH_BLOCK_OPEN && intake->sweep != UH_SWEEP_SEALED))
        sight(intake, block, owner);
}

size_t uh_intake_survey(uh_intake *intake, uh_sweep sweep)
{
    intake->sweep = sweep;
    intake->sighting_count = 0;
    intake->sighted_words = 0;
    for (size_t block = 0; block < UH_RING_BLOCKS; block++) {
        /* Acquire: an open block has its header, and a sealed one its last commit. */
        uint64_t word = atomic_load_explicit(&intake->ring->owners[block], memory_order_acquire);
        if (word || intake->blocks[block].owner)
            survey_block(intake, block, word);
    }
    uh_losses_look(&intake->losses, intake->ring, now_ns(intake));
    return SURVEY_WORDS + intake->sighted_words;
}

/* ---- Reading ---- */

static size_t read_block(uh_intake *intake, const sighting *seen)
{
    block_state *state = &intake->blocks[seen->block];
    const uint64_t *words = uh_ring_block(intake->ring, seen->block);
    uh_stream *stream = &seen->thread->stream;
    if (state->taken == 0) {
        uh_ring_header header;
        memcpy(&header, words + 1, sizeof header);
        state->taken = UH_FIRST_EVENT;
        state->base = header.base;
        state->unreadable =
            header.check != uh_header_check(&header, uh_stamp(seen->owner, seen->block));
        if (state->unreadable) {
            uh_stream_lose(stream);
        } else {
            uh_stream_enter(stream, &header);
            intake->losses.told += header.lost;
        }
    }
    if (state->unreadable || seen->committed == 0)
        return 0;
    size_t count = seen->committed - state->taken;
    uh_stream_read(stream, state->base, words + state->taken, count);
    state->taken = seen->committed;
    return count;
}

static void release(uh_intake *intake, const sighting *seen)
{
    intake->blocks[seen->block] = (block_state){0};
    /* Release: the reading is done before the next owner writes. */
    atomic_store_explicit(&intake->ring->owners[seen->block], 0, memory_order_release);
    uh_intake_reassure(intake);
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
    bool last = intake->sweep == UH_SWEEP_LAST;
    bool overtaken = t->overtaken && intake->sweep == UH_SWEEP_ALL;
    size_t words = 0;
    for (; seen < end; seen++, overtaken = false) {
        if (seen->owner.sequence != t->sequence) {
            if (!overtaken && !last)
                break;
            uh_stream_lose(&t->stream);
            t->sequence = seen->owner.sequence;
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

size_t uh_intake_read(uh_intake *intake)
{
    uh_sites_update(&intake->process.sites);
    sighting *sightings = intake->sightings;
    size_t count = intake->sighting_count;
    if (count > 1)
        qsort(sightings, count, sizeof *sightings, by_thread_then_order);
    size_t words = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sightings[end].owner.thread == sightings[first].owner.thread)
            end++;
        words += read_thread(intake, sightings + first, sightings + end);
    }

    uh_losses_date(&intake->losses, now_ns(intake));
    if (intake->sweep != UH_SWEEP_SEALED) {
        uh_ledger *ledger = intake->process.ledger;
        uh_losses_write(&intake->losses, ledger, intake->sweep == UH_SWEEP_LAST);
        if (intake->scribbled)
            uh_ledger_gap(ledger, (struct uh_gap_record){0, UH_GAP_SCRIBBLED, intake->swept_ns,
                                                         now_ns(intake), 0});
        intake->scribbled = false;
        intake->swept_ns = now_ns(intake);
    }
    return words;
}

void uh_intake_flush(uh_intake *intake)
{
    for (size_t i = 0; i < intake->thread_count; i++)
        uh_stream_flush(&intake->threads[i]->stream);
}

void uh_intake_refuse_more(uh_intake *intake)
{
    uh_ring_close(intake->ring);
}

void uh_intake_close(uh_intake *intake)
{
    while (intake->thread_count > 0)
        close_thread(intake, intake->threads[intake->thread_count - 1]);
    uh_sites_free(&intake->process.sites);
    uh_free(intake->threads);
    uh_free(intake->sightings);
    uh_free(intake);
}
