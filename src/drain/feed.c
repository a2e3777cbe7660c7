#include "drain/feed.h"

#include "drain/feed_memory.h"

enum {
    BATCH = 512,      /* events, whose edges stay in the fastest cache until they are packed */
    SLIP_NS = 100000, /* no sound counter is this far behind on another core */
};

void uh_process_distrust_counter(uh_process_context *process)
{
    if (process->distrusted || process->clocks[0] == process->clocks[1])
        return;
    process->distrusted = true;
    uh_say_yes(&process->ring->distrusted);
    uh_ledger_tally(process->ledger, UH_TALLY_CLOCK_CHANGE, 0, 1);
}

void uh_process_note_pause(uh_process_context *process, int64_t began_ns, int64_t end_ns)
{
    int64_t begin_ns = uh_min(uh_max(began_ns, process->origin_ns) - process->origin_ns, end_ns);
    uh_ledger_gap(process->ledger, (struct uh_gap_record){0, UH_GAP_PAUSED, begin_ns, end_ns, 0});
}

bool uh_feed_open(uh_feed *feed, uh_process_context *process)
{
    uh_ledger *ledger = process->ledger;
    *feed = (uh_feed){.process = process, .nest = {.ledger = ledger, .blind = process->late}};
    feed->track = uh_ledger_next_id(ledger, &ledger->tracks);
    feed->nest.track = ledger->receiver.methods->open(ledger->receiver.self, feed->track,
                                                      (uint32_t)uh_process_unit_ns(process));
    return feed->nest.track != NULL;
}

/* ---- Time ---- */

void uh_feed_use_clock(uh_feed *feed, bool counter)
{
    if (feed->uses_counter != counter)
        feed->stretch = (uh_stretch){0};
    feed->uses_counter = counter;
}

/* Finds the stretch that holds some ticks. Returns false if they cannot be real. */
static bool locate(uh_feed *feed, uint64_t ticks)
{
    if (ticks - feed->stretch.first_tick < feed->stretch.length)
        return true;
    uh_stretch found;
    if (!uh_timebase_find(feed->process->clocks[feed->uses_counter], ticks, &found))
        return false;
    feed->stretch = found;
    return true;
}

static void end_gap(uh_feed *feed, int64_t time)
{
    int64_t unit_ns = uh_process_unit_ns(feed->process);
    struct uh_gap_record gap = {feed->track, feed->why, feed->nest.now * unit_ns,
                                uh_max(time, feed->nest.now) * unit_ns, (int64_t)feed->missing};
    uh_ledger_gap(feed->process->ledger, gap);
    feed->missing = 0;
}

bool uh_feed_advance_far(uh_feed *feed, uint64_t ticks)
{
    if (!locate(feed, ticks))
        return false;
    int64_t time = uh_stretch_time(&feed->stretch, ticks - feed->stretch.first_tick);
    if (feed->missing)
        end_gap(feed, time);
    /* One unit can be lost to rounding, where two stretches meet. */
    int64_t behind = feed->nest.now - time;
    if (behind > 1)
        uh_ledger_tally(feed->process->ledger, UH_TALLY_CLOCK_REVERSE, 0, 1);
    if (feed->uses_counter && behind * uh_process_unit_ns(feed->process) > SLIP_NS)
        uh_process_distrust_counter(feed->process);
    feed->nest.now = uh_max(feed->nest.now, time);
    return true;
}

void uh_feed_lose(uh_feed *feed, uh_gap_reason reason, uint64_t events)
{
    uh_nest_break(&feed->nest);
    feed->process->heaps.blind = true;
    feed->missing += events;
    feed->why = reason;
}

/* Stray bytes are most unlikely to name a site that the catalog has. */
uh_gap_reason uh_feed_diagnose(uh_feed *feed, uh_events events)
{
    uint64_t word = *(const volatile uint64_t *)events.words;
    if (locate(feed, events.base + uh_event_ticks(word)) ||
        !uh_sites_know(&feed->process->sites, uh_event_site(word)))
        return UH_GAP_SCRIBBLED;
    uh_process_distrust_counter(feed->process);
    return UH_GAP_CLOCK;
}

void uh_feed_wait(uh_feed *feed, int64_t since)
{
    uh_nest *nest = &feed->nest;
    uint32_t site = uh_ledger_own_site(nest->ledger, UH_SITE_PROFILER, "(waiting for unhitch)");
    uh_nest_methods(nest)->begin(nest->track, since, site, UH_SITE_PROFILER);
    uh_nest_methods(nest)->end(nest->track, nest->now, false);
}

/* ---- Events ---- */

/* Takes up to BATCH events, for as long as they are edges that need no thought, and returns how
 * many. This is the drain's hot loop, which is why its state is in local variables. */
static size_t read_plain_edges(uh_feed *feed, uint64_t base, const volatile uint64_t *words,
                               size_t count)
{
    uh_nest *nest = &feed->nest;
    const uint32_t *ids = feed->process->sites.ids;
    const size_t id_count = feed->process->sites.capacity;
    const uh_stretch stretch = feed->stretch;
    const uint64_t into_stretch = base - stretch.first_tick;
    uint32_t *top = &nest->stack[nest->depth];
    uh_nest_place *place = &nest->places[nest->depth];
    int64_t now = nest->now;
    uh_edge edges[2 * BATCH];
    uh_edge *edge = edges;

    size_t taken = 0;
    for (; taken < count; taken++) {
        uint64_t word = words[taken];
        uint64_t offset = uh_event_ticks(word) + into_stretch;
        if (offset >= stretch.length || uh_event_site(word) >= id_count)
            break;
        int64_t time = uh_stretch_time(&stretch, offset);
        uint32_t site = ids[uh_event_site(word)];
        if (time < now || site == 0)
            break;

        uint32_t kind = uh_event_kind(word);
        if (kind == UH_EDGE_BEGIN) {
            *++top = site;
            *++place = (uh_nest_place){site, 0};
            *edge++ = (uh_edge){time, uh_op_begin(site)};
        } else if ((kind == UH_EDGE_CLOSE && *top == site) ||
                   (kind == UH_EDGE_END && *top <= UH_ENTRY_SITE)) {
            top--;
            place--;
            *edge++ = (uh_edge){time, UH_OP_END};
        } else if (kind == UH_EDGE_NEXT && *top <= UH_ENTRY_SITE) {
            *place = (uh_nest_place){site, 0};
            *edge++ = (uh_edge){time, UH_OP_END};
            *edge++ = (uh_edge){time, uh_op_begin(site)};
        } else {
            break;
        }
        now = time;
    }
    ptrdiff_t deepened = top - &nest->stack[nest->depth];
    nest->ledger->recorded.zones += (edge - edges + deepened) / 2;
    nest->depth = (size_t)(top - nest->stack);
    nest->now = now;
    uh_nest_methods(nest)->add_edges(nest->track, edges, (size_t)(edge - edges));
    return taken;
}

static void add_argument(uh_nest *nest, const uh_long_event *event, uh_span key)
{
    struct uh_argument_note argument = {key, UH_VALUE_TEXT, 0, event->payload};
    if (event->type != UH_PAYLOAD_TEXT)
        argument = (struct uh_argument_note){key,
                                             event->type == UH_PAYLOAD_REAL ? UH_VALUE_REAL
                                                                            : UH_VALUE_INTEGER,
                                             event->integer,
                                             {0}};
    if (!uh_nest_is_in_hiding(nest))
        uh_nest_note(nest, &(uh_record){UH_NOTE_ARGUMENT, .argument = argument});
}

static void apply(uh_nest *nest, const uh_long_event *event, uint32_t site)
{
    uh_record note;
    switch (event->type) {
    case UH_PAYLOAD_FRAME:
        uh_nest_frame(nest, (uh_mark){site, event->real, false});
        return;
    case UH_PAYLOAD_MARK:
    case UH_PAYLOAD_HIDDEN_MARK:
        uh_nest_mark(nest, (uh_mark){site, event->real, event->type == UH_PAYLOAD_HIDDEN_MARK});
        return;
    case UH_PAYLOAD_COUNTER:
        note = uh_counter_note(site, event->real);
        break;
    case UH_PAYLOAD_FLOW:
        note = (uh_record){UH_NOTE_FLOW,
                           .flow = {site, event->integer, (int64_t)event->crossing.detail}};
        break;
    default:
        note = (uh_record){event->type == UH_PAYLOAD_BOOKMARK ? UH_NOTE_BOOKMARK : UH_NOTE_MESSAGE,
                           .message = {event->payload}};
    }
    uh_nest_note(nest, &note);
}

/* These two return the words that they took, which are none of an event that is not for them. */

static size_t read_long(uh_feed *feed, uh_events events)
{
    uh_long_event event;
    if (!uh_long_event_copy(&event, events) || !uh_payload_is_a_tracks(event.type))
        return 0;
    if (uh_payload_is_memory(event.type))
        return uh_feed_memory(feed, events);
    uh_feed_note_allocated(feed);
    uh_sites *sites = &feed->process->sites;
    if (uh_payload_has_key(event.type)) {
        uh_span key = uh_sites_name(sites, event.id);
        if (!key.data || !uh_feed_advance(feed, event.ticks))
            return 0;
        add_argument(&feed->nest, &event, key);
    } else {
        bool has_site = event.type < UH_PAYLOAD_MESSAGE;
        uint32_t site = has_site ? uh_sites_resolve(sites, event.id) : 0;
        if ((has_site && !site) || !uh_feed_advance(feed, event.ticks))
            return 0;
        apply(&feed->nest, &event, site);
    }
    return event.words;
}

static size_t read_event(uh_feed *feed, uh_events events)
{
    static void (*const edges[1 << UH_EVENT_KIND_BITS])(uh_nest *, uint32_t) = {
        [UH_EDGE_BEGIN] = uh_nest_begin,
        [UH_EDGE_CLOSE] = uh_nest_close,
        [UH_EDGE_END] = uh_nest_end,
        [UH_EDGE_NEXT] = uh_nest_next,
        [UH_EVENT_HIDDEN_BEGIN] = uh_nest_begin_hidden,
        [UH_EVENT_HIDDEN_NEXT] = uh_nest_next_hidden,
    };
    uint64_t word = *(const volatile uint64_t *)events.words;
    uint64_t ticks = events.base + uh_event_ticks(word);
    uint32_t kind = uh_event_kind(word);
    /* The time is looked at first, since it is the quickest to expose garbage. */
    if (!locate(feed, ticks))
        return 0;
    if (kind == UH_EVENT_LONG)
        return read_long(feed, events);
    uint32_t site = edges[kind] ? uh_sites_resolve(&feed->process->sites, uh_event_site(word)) : 0;
    if (site == 0)
        return 0;
    uh_feed_advance(feed, ticks);
    edges[kind](&feed->nest, site);
    return 1;
}

void uh_feed_read(uh_feed *feed, uh_events *events)
{
    uh_nest *nest = &feed->nest;
    while (events->count > 0) {
        if (uh_event_kind(events->words[0]) != UH_EVENT_LONG) {
            uh_feed_note_allocated(feed);
            size_t batch = events->count < BATCH ? events->count : BATCH;
            size_t taken = 0;
            if (!feed->missing && nest->depth + batch < UH_NEST_LIMIT &&
                uh_nest_reserve(nest, batch))
                taken = read_plain_edges(feed, events->base, events->words, batch);
            uh_events_skip(events, taken);
            if (taken == batch)
                continue;
        }
        size_t taken = read_event(feed, *events);
        if (taken == 0)
            break;
        uh_events_skip(events, taken);
    }
    uh_feed_note_allocated(feed);
}

void uh_feed_close(uh_feed *feed, int64_t time)
{
    if (feed->missing)
        end_gap(feed, uh_process_now(feed->process));
    uh_nest_methods(&feed->nest)->close(feed->nest.track, time);
    uh_free(feed->nest.stack);
    uh_free(feed->nest.places);
}
