#include "drain/drain.h"

#include "drain/host.h"
#include "drain/intake.h"
#include "drain/pass.h"

#include <errno.h>

/* Threads never wake the drain, as that would be a system call. So it sleeps for as long as
 * BATCH_WORDS take to gather, but never so long that a sudden burst could fill the ring. */
enum {
    BATCH_WORDS = 1 << 17,
    SHORTEST_SLEEP_NS = 250000,
    LONGEST_SLEEP_NS = 8000000,
    FULL_SWEEP_NS = 50000000,

    POLL_WORDS = 1 << 20, /* once a poll has this much to touch, it takes on no more rings */
};

typedef struct source {
    uh_ring *ring;
    uh_intake *intake;
} source;

/* One sweep of every ring, which may take several polls. */
typedef struct tour {
    size_t next; /* source; 0 between tours */
    uh_sweep kind;
    bool flushes;
    size_t words;
    int64_t previous_ns; /* the last reading of the tour before */
    int64_t started_ns;
} tour;

struct uh_drain {
    uh_ledger ledger;
    uh_drain_options options;
    int64_t origin_ns;
    uh_timebase counter;
    uh_timebase os_clock;
    uh_timebase fallback; /* the OS clock in the counter's unit, as a track keeps its unit */

    source *sources;
    size_t count;
    size_t capacity;
    tour tour;

    /* Since the origin. */
    int64_t now_ns;
    int64_t full_sweep_due_ns;
    int64_t flush_due_ns;
    int64_t sleep_ns;
};

uh_drain *uh_drain_new(uh_receiver receiver, uh_drain_options options)
{
    uh_drain *drain = uh_allocate(sizeof *drain);
    if (!drain)
        return NULL;
    drain->ledger.receiver = receiver;
    drain->ledger.stacks.writer = receiver.writer;
    drain->options = options;
    drain->flush_due_ns = options.flush_ns;

    char host[256];
    uh_host_name(host, sizeof host);
    uint32_t step_ns = uh_measure_step();
    uh_reading first = uh_read_clocks(0);
    struct uh_trace_record trace = {uh_wall_ns(), first.ns, uh_text(host), uh_text(options.source)};
    uh_ledger_define(&drain->ledger, &(uh_record){UH_RECORD_TRACE, .trace = trace});

    drain->origin_ns = first.ns;
    uh_timebase_start(&drain->counter, (uh_reading){first.ticks, 0}, step_ns);
    uh_timebase_start(&drain->os_clock, (uh_reading){(uint64_t)first.ns, 0}, 1);
    uh_timebase_start(&drain->fallback, drain->os_clock.first, step_ns);
    return drain;
}

void uh_drain_use_symbolizer(uh_drain *drain, uh_symbolizer symbolizer)
{
    drain->ledger.symbolizer = symbolizer;
}

static void take_symbols(uh_ledger *ledger, bool waits)
{
    if (ledger->symbolizer.tell)
        ledger->symbolizer.tell(ledger->symbolizer.self, &ledger->stacks, waits);
}

static void read_clocks(uh_drain *drain)
{
    uh_reading reading = uh_read_clocks(drain->origin_ns);
    uh_timebase_extend(&drain->counter, reading);
    reading.ticks = (uint64_t)(drain->origin_ns + reading.ns);
    uh_timebase_extend(&drain->os_clock, reading);
    uh_timebase_extend(&drain->fallback, reading);
    drain->now_ns = reading.ns;
}

/* Sweeps the first of some sources, and as many more as a poll has room for. Returns how many. */
static size_t sweep(uh_drain *drain, const source *sources, size_t count, uh_sweep kind)
{
    size_t taken = 0;
    for (size_t words = 0; taken < count && words < POLL_WORDS; taken++)
        words += uh_intake_survey(sources[taken].intake, kind);
    read_clocks(drain);
    for (size_t i = 0; i < taken; i++)
        drain->tour.words += uh_intake_read(sources[i].intake);
    return taken;
}

static void flush_receiver(const uh_drain *drain)
{
    drain->ledger.receiver.methods->flush(drain->ledger.receiver.self);
}

bool uh_drain_add(uh_drain *drain, uh_ring *ring, const uh_ring_origin *origin, uh_seat seat)
{
    uh_process_context process = {
        &drain->ledger, ring, {&drain->os_clock, &drain->os_clock}, .origin_ns = drain->origin_ns};
    if (origin->uses_counter) {
        process.clocks[0] = &drain->fallback;
        process.clocks[1] = &drain->counter;
    }
    uh_intake *intake = NULL;
    if (uh_grow(&drain->sources, &drain->capacity, drain->count + 1, sizeof *drain->sources))
        intake = uh_intake_new(process, origin, seat);
    if (!intake) {
        uh_ledger_fail(&drain->ledger, ENOMEM);
        return false;
    }
    drain->sources[drain->count++] = (source){ring, intake};
    drain->sleep_ns = 0;
    /* So that even the earliest death of the drain leaves a trace that opens. */
    flush_receiver(drain);
    return true;
}

void uh_drain_remove(uh_drain *drain, const uh_ring *ring)
{
    source *s = drain->sources;
    while (s->ring != ring)
        s++;
    /* The first sweep gives threads that still run the time to see that the ring is closed. */
    uh_intake_refuse_more(s->intake);
    sweep(drain, s, 1, UH_SWEEP_ALL);
    sweep(drain, s, 1, UH_SWEEP_LAST);
    uh_intake_close(s->intake);
    *s = drain->sources[--drain->count];
}

static void flush(uh_drain *drain)
{
    for (size_t i = 0; i < drain->count; i++)
        uh_intake_flush(drain->sources[i].intake);
    take_symbols(&drain->ledger, false);
    uh_stacks_flush(&drain->ledger.stacks);
    uh_ledger_write_tallies(&drain->ledger);
    flush_receiver(drain);
}

/* The first sweep reads the clock, and the second settles all that came before that. */
void uh_drain_flush(uh_drain *drain)
{
    for (size_t i = 0; i < drain->count; i++) {
        sweep(drain, &drain->sources[i], 1, UH_SWEEP_ALL);
        sweep(drain, &drain->sources[i], 1, UH_SWEEP_ALL);
    }
    flush(drain);
}

void uh_drain_shed(uh_drain *drain, bool shedding)
{
    for (size_t i = 0; i < drain->count; i++)
        uh_intake_shed(drain->sources[i].intake, shedding);
}

void uh_drain_label(uh_drain *drain, struct uh_label_record label)
{
    uh_ledger_label(&drain->ledger, label, 0);
}

static void begin_tour(uh_drain *drain)
{
    int64_t now_ns = uh_monotonic_ns() - drain->origin_ns;
    bool flushes = now_ns >= drain->flush_due_ns;
    bool full = flushes || now_ns >= drain->full_sweep_due_ns;
    drain->tour =
        (tour){0, full ? UH_SWEEP_ALL : UH_SWEEP_SEALED, flushes, 0, drain->now_ns, now_ns};
}

/* Returns the nanoseconds until the next is due. */
static int64_t end_tour(uh_drain *drain)
{
    tour *t = &drain->tour;
    t->next = 0;
    if (t->kind == UH_SWEEP_ALL)
        drain->full_sweep_due_ns = drain->now_ns + FULL_SWEEP_NS;
    if (t->flushes) {
        flush(drain);
        drain->flush_due_ns = drain->now_ns + drain->options.flush_ns;
    }

    /* Quick to speed up and slow to relax, as a program's quiet spells end with its next frame. */
    double batches = (double)(t->words + 1) / BATCH_WORDS;
    double gathering_ns = (double)(drain->now_ns - t->previous_ns) / batches;
    int64_t longest_ns = uh_min(2 * drain->sleep_ns, LONGEST_SLEEP_NS);
    drain->sleep_ns = gathering_ns < (double)longest_ns ? (int64_t)gathering_ns : longest_ns;
    drain->sleep_ns = uh_max(drain->sleep_ns, SHORTEST_SLEEP_NS);
    int64_t worked_ns = uh_monotonic_ns() - drain->origin_ns - t->started_ns;
    return uh_max(drain->sleep_ns - worked_ns, 0);
}

int64_t uh_drain_poll(uh_drain *drain)
{
    tour *t = &drain->tour;
    if (t->next == 0)
        begin_tour(drain);
    if (t->next < drain->count)
        t->next += sweep(drain, drain->sources + t->next, drain->count - t->next, t->kind);
    else
        read_clocks(drain);
    if (t->next >= drain->count)
        return end_tour(drain);
    for (size_t i = 0; i < drain->count; i++)
        uh_ring_reassure(drain->sources[i].ring);
    return 0;
}

int uh_drain_finish(uh_drain *drain, int signal, uh_recorded *recorded)
{
    while (drain->count > 0)
        uh_drain_remove(drain, drain->sources[0].ring);
    read_clocks(drain);
    take_symbols(&drain->ledger, true);
    uh_stacks_close(&drain->ledger.stacks);
    uh_ledger_write_tallies(&drain->ledger);
    uh_receiver receiver = drain->ledger.receiver;
    receiver.methods->finish(receiver.self, (struct uh_finish_record){true, drain->now_ns, signal});
    int error = receiver.methods->error(receiver.self);
    drain->ledger.recorded.duration_ns = drain->now_ns;
    if (recorded)
        *recorded = drain->ledger.recorded;
    uh_ledger_free(&drain->ledger);
    uh_free(drain->sources);
    uh_free(drain);
    return error;
}
