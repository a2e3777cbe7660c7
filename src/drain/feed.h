/* One track's events, on their way from words of the ring to its nest: their times and sites, and
 * the gaps between them. The drain's thread only. */
#ifndef UH_DRAIN_FEED_H
#define UH_DRAIN_FEED_H

#include "drain/heaps.h"
#include "drain/nest.h"
#include "drain/timebase.h"

/* What the tracks of one process share. */
typedef struct uh_process_context {
    uh_ledger *ledger;
    uh_ring *ring;
    const uh_timebase *clocks[2]; /* by whether ticks are the cycle counter's; of one unit */
    int64_t origin_ns;            /* the trace's start, on the monotonic clock */
    uh_sites sites;
    uh_heaps heaps;
    uint32_t id; /* in the trace */
    int64_t pid;
    bool late;       /* as in uh_seat */
    bool shedding;   /* the receiver is behind, so events are only counted */
    bool distrusted; /* the cycle counter is, and the program has been told */
} uh_process_context;

typedef struct uh_feed {
    uh_process_context *process;
    uh_nest nest;
    uint32_t track;
    bool uses_counter;
    uh_stretch stretch;
    uint64_t missing;  /* events, from `nest.now` until the next one that is read */
    uh_gap_reason why; /* they are missing */

    /* What the track has allocated since its last other event, for a note. */
    uint32_t owed_heap;
    uh_estimate owed;
} uh_feed;

/* Words of one block, which start with an event. */
typedef struct uh_events {
    uint64_t base;
    const uint64_t *words;
    size_t count;
} uh_events;

static inline void uh_events_skip(uh_events *events, size_t count)
{
    events->words += count;
    events->count -= count;
}

/* An event with a payload, out of the program's reach. */
typedef struct uh_long_event {
    uh_payload_type type;
    uint64_t ticks;
    uint32_t id;  /* the process's, of its site */
    size_t words; /* that it takes */
    uh_span payload;
    union { /* what the payload does not fill of UH_SHORT_WORDS is zero */
        uint8_t bytes[UH_ENTRY_MAX];
        double real;
        int64_t integer;
        uh_crossing crossing;
        uint64_t numbers[UH_ENTRY_MAX / sizeof(uint64_t)];
    };
} uh_long_event;

/* Copies the first of some events. Returns false unless it is a sound long one. */
static inline bool uh_long_event_copy(uh_long_event *event, uh_events events)
{
    const volatile uint64_t *words = events.words;
    uint64_t word = words[0];
    if (uh_event_kind(word) != UH_EVENT_LONG || events.count < 2)
        return false;
    uint64_t head = words[1];
    size_t size = uh_payload_size(head);
    size_t count = uh_words_for(size);
    memset(event->numbers, 0, UH_SHORT_WORDS * sizeof word);
    if (UH_LIKELY(uh_payload_is_short(size) && count + 2 <= events.count)) {
        for (size_t i = 0; i < count; i++)
            event->numbers[i] = words[2 + i];
        uh_payload_type type = head & 0xff;
        event->type = uh_payload_head(type, (uh_span){event->bytes, size}) == head ? type : 0;
    } else {
        event->type = uh_copy_payload(events.words + 1, events.count - 1, event->bytes,
                                      sizeof event->bytes, &event->payload.size);
        size = event->payload.size;
    }
    event->payload = (uh_span){event->bytes, size};
    event->ticks = events.base + uh_event_ticks(word);
    event->id = uh_event_site(word);
    event->words = 2 + uh_words_for(size);
    return event->type != 0;
}

static inline int64_t uh_process_unit_ns(const uh_process_context *process)
{
    return process->clocks[0]->unit_ns;
}

/* The time of the drain's latest look at the clocks, in units. */
static inline int64_t uh_process_now(const uh_process_context *process)
{
    return uh_timebase_now(process->clocks[0]);
}

/* Tells the program to use the OS clock from now on. */
void uh_process_distrust_counter(uh_process_context *process);

/* Notes a pause, which began at a time on the monotonic clock and ended at one of the trace's. */
void uh_process_note_pause(uh_process_context *process, int64_t began_ns, int64_t end_ns);

/* Starts a track, for the caller to define. If this fails, so has the receiver, and there is
 * nothing to close. */
bool uh_feed_open(uh_feed *feed, uh_process_context *process);

/* Says which clock the next ticks are from. */
void uh_feed_use_clock(uh_feed *feed, bool counter);

/* Moves the track's time on to some ticks. Returns false if they cannot be real. The second is the
 * same, and quicker where nothing is amiss. */
bool uh_feed_advance_far(uh_feed *feed, uint64_t ticks);

static inline bool uh_feed_advance(uh_feed *feed, uint64_t ticks)
{
    uint64_t offset = ticks - feed->stretch.first_tick;
    int64_t time = offset < feed->stretch.length ? uh_stretch_time(&feed->stretch, offset) : -1;
    if (!UH_LIKELY(time >= feed->nest.now && !feed->missing))
        return uh_feed_advance_far(feed, ticks);
    feed->nest.now = time;
    return true;
}

/* Takes events for as long as they are a track's and make sense. */
void uh_feed_read(uh_feed *feed, uh_events *events);

/* Notes that events are missing here. The gap ends with the next one. */
void uh_feed_lose(uh_feed *feed, uh_gap_reason reason, uint64_t events);

/* Why an event that nobody took makes no sense. If it is the clock, the program is told. */
uh_gap_reason uh_feed_diagnose(uh_feed *feed, uh_events events);

/* The track waited for room in the ring from `since` until its present time. */
void uh_feed_wait(uh_feed *feed, int64_t since);

/* Ends the track, whose open zones last until `time`. */
void uh_feed_close(uh_feed *feed, int64_t time);

#endif
