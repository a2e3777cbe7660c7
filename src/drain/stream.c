#include "drain/stream.h"

#include "drain/host.h"

#include <inttypes.h>
#include <stdio.h>

bool uh_stream_open(uh_stream *stream, uh_crossings *crossings)
{
    *stream = (uh_stream){.crossings = crossings, .created = uh_process_now(crossings->process)};
    return uh_feed_open(&stream->feed, crossings->process);
}

/* ---- Its name ---- */

static void define_track(uh_stream *stream)
{
    if (stream->defined)
        return;
    char os_id[16];
    snprintf(os_id, sizeof os_id, "%" PRIu32, stream->os_id);
    const uh_process_context *process = stream->feed.process;
    struct uh_track_record track = {stream->feed.track, process->id,          UH_TRACK_THREAD, 0,
                                    uh_text(os_id),     uh_text(stream->name)};
    uh_ledger_define(process->ledger, &(uh_record){UH_RECORD_TRACK, .track = track});
    stream->defined = true;
}

static void set_name(uh_stream *stream, uh_span text, bool by_program)
{
    if (!by_program && (stream->named || text.size == 0))
        return;
    char name[sizeof stream->name];
    snprintf(name, sizeof name, "%.*s", (int)text.size, (const char *)text.data);
    stream->named = by_program;
    stream->defined &= strcmp(stream->name, name) == 0;
    memcpy(stream->name, name, sizeof name);
    define_track(stream);
}

/* ---- Its fiber ---- */

static uh_deed deed_now(const uh_stream *stream, uh_deed_kind kind)
{
    const uh_feed *feed = &stream->feed;
    return (uh_deed){kind,           stream->fiber_name, feed->track, feed->uses_counter,
                     feed->nest.now, .id = stream->fiber};
}

static void tell(uh_stream *stream, uh_deed_kind kind)
{
    uh_deed deed = deed_now(stream, kind);
    uh_crossings_add(stream->crossings, &deed);
}

static void enter_fiber(uh_stream *stream)
{
    if (!stream->fiber || stream->entered)
        return;
    stream->entered = true;
    tell(stream, UH_DEED_ENTER);
    uh_nest *nest = &stream->feed.nest;
    if (!stream->fiber_hidden)
        uh_nest_methods(nest)->begin(nest->track, nest->now,
                                     uh_fiber_site(stream->feed.process, stream->fiber_name),
                                     UH_SITE_SWITCH);
}

static void leave_fiber(uh_stream *stream, uh_deed_kind how)
{
    if (!stream->entered)
        return;
    stream->entered = false;
    tell(stream, how);
    uh_nest *nest = &stream->feed.nest;
    if (!stream->fiber_hidden)
        uh_nest_methods(nest)->end(nest->track, nest->now, false);
}

static void switch_fiber(uh_stream *stream, const uh_long_event *event)
{
    /* A thread that has ever run a fiber follows each gap with a switch. */
    if (stream->has_dropped)
        tell(stream, UH_DEED_GAP);
    stream->has_dropped = false;
    if (stream->entered && stream->fiber == event->crossing.id)
        return;
    leave_fiber(stream, UH_DEED_LEAVE);
    stream->fiber = event->crossing.id;
    stream->fiber_name = event->id;
    stream->fiber_hidden = event->crossing.detail;
    if (!stream->feed.process->shedding)
        enter_fiber(stream);
    else if (stream->fiber)
        tell(stream, UH_DEED_ABANDON);
}

/* ---- Gaps and waits ---- */

static void lose(uh_stream *stream, uh_gap_reason reason, uint64_t events)
{
    leave_fiber(stream, UH_DEED_ABANDON);
    uh_feed_lose(&stream->feed, reason, events);
}

void uh_stream_lose(uh_stream *stream)
{
    lose(stream, UH_GAP_SCRIBBLED, stream->feed.missing == 0);
}

static void note_wait(uh_stream *stream, int64_t since)
{
    uh_feed *feed = &stream->feed;
    uh_feed_wait(feed, since);
    uh_ledger_tally(feed->process->ledger, UH_TALLY_WAIT, 0,
                    (feed->nest.now - since) * uh_process_unit_ns(feed->process));
    uh_deed deed = deed_now(stream, UH_DEED_WAIT);
    deed.detail = since;
    if (stream->entered)
        uh_crossings_add(stream->crossings, &deed);
}

uint64_t uh_stream_enter(uh_stream *stream, const uh_ring_header *header)
{
    uh_feed *feed = &stream->feed;
    stream->defined &= stream->os_id == header->os_id;
    stream->os_id = header->os_id;
    feed->nest.blind |= header->forked != 0;
    feed->process->heaps.blind |= header->forked != 0;
    uh_feed_use_clock(feed, header->uses_counter);

    bool stalled = header->stalled && uh_feed_advance(feed, header->stalled);
    int64_t since = feed->nest.now;
    /* Of a loss that began before the trace, only the ring's counts tell the part that is in it. */
    if (header->lost > 0 && stalled && since == 0 && feed->process->late)
        return 0;
    stream->has_dropped |= header->lost > 0;
    if (header->lost > 0)
        lose(stream, UH_GAP_DROPPED, header->lost);
    else if (stalled && uh_feed_advance(feed, header->base))
        note_wait(stream, since);
    return header->lost;
}

/* ---- Events ---- */

/* The first of some events that are a track's, and how many they are. */
static uh_events tracks_share(uh_events events, uint64_t *count)
{
    size_t taken = 0;
    for (*count = 0; taken < events.count; ++*count) {
        size_t words = 1;
        if (uh_event_kind(events.words[taken]) == UH_EVENT_LONG) {
            uint64_t head = taken + 1 < events.count ? events.words[taken + 1] : UINT64_MAX;
            words = 2 + uh_words_for(uh_payload_size(head));
            if (!uh_payload_is_a_tracks(head & 0xff) || words > events.count - taken)
                break;
        }
        taken += words;
    }
    return (uh_events){events.base, events.words, taken};
}

/* Takes the events that the thread's own track does not get. */
static void divert(uh_stream *stream, uh_events *events)
{
    uint64_t count;
    uh_events share = tracks_share(*events, &count);
    if (count == 0)
        return;
    if (stream->feed.process->shedding) {
        lose(stream, UH_GAP_DROPPED, count);
    } else if (uh_feed_advance(&stream->feed, share.base + uh_event_ticks(share.words[0]))) {
        enter_fiber(stream);
        uh_deed deed = deed_now(stream, UH_DEED_RUN);
        deed.events = share;
        uh_crossings_add(stream->crossings, &deed);
    } else {
        return;
    }
    uh_events_skip(events, share.count);
}

static void add_label(uh_stream *stream, uh_span both, int64_t now_ns)
{
    size_t key_size = strnlen((const char *)both.data, both.size);
    if (key_size == both.size)
        return;
    struct uh_label_record label = {{both.data, key_size},
                                    {both.data + key_size + 1, both.size - key_size - 1}};
    uh_ledger_label(stream->feed.process->ledger, label, now_ns);
}

static void add_crossing(uh_stream *stream, const uh_long_event *event, uh_deed_kind kind)
{
    uh_deed deed = deed_now(stream, kind);
    deed.site = event->id;
    deed.id = event->crossing.id;
    deed.detail = (int64_t)event->crossing.detail;
    uh_crossings_add(stream->crossings, &deed);
}

static void apply(uh_stream *stream, const uh_long_event *event)
{
    uh_process_context *process = stream->feed.process;
    int64_t now_ns = stream->feed.nest.now * uh_process_unit_ns(process);
    switch (event->type) {
    case UH_PAYLOAD_ASYNC_BEGIN:
        add_crossing(stream, event, UH_DEED_ASYNC_BEGIN);
        break;
    case UH_PAYLOAD_ASYNC_END:
        add_crossing(stream, event, UH_DEED_ASYNC_END);
        break;
    case UH_PAYLOAD_SWITCH:
        switch_fiber(stream, event);
        break;
    case UH_PAYLOAD_ABANDON:
        add_crossing(stream, event, UH_DEED_ABANDON);
        break;
    case UH_PAYLOAD_LABEL:
        add_label(stream, event->payload, now_ns);
        break;
    case UH_PAYLOAD_RESUME:
        uh_process_note_pause(process, event->integer, now_ns);
        break;
    case UH_PAYLOAD_EXIT:
        stream->exited = true;
        break;
    default:
        set_name(stream, event->payload, event->type == UH_PAYLOAD_NAME);
    }
}

/* Takes an event that is no track's. Returns false if the next is not one, or makes no sense. */
static bool read_own_event(uh_stream *stream, uh_events *events)
{
    uh_long_event event;
    if (!uh_long_event_copy(&event, *events) || uh_payload_is_a_tracks(event.type))
        return false;
    bool needs_site = event.id != 0 || event.type <= UH_PAYLOAD_ASYNC_END;
    if (needs_site && !uh_sites_resolve(&stream->feed.process->sites, event.id))
        return false;
    /* What it says holds even if its time is wrong. */
    uh_feed_advance(&stream->feed, event.ticks);
    apply(stream, &event);
    uh_events_skip(events, event.words);
    return true;
}

void uh_stream_read(uh_stream *stream, uh_events events)
{
    uh_feed *feed = &stream->feed;
    while (events.count > 0) {
        if (stream->fiber || feed->process->shedding)
            divert(stream, &events);
        else
            uh_feed_read(feed, &events);
        if (events.count > 0 && !read_own_event(stream, &events)) {
            lose(stream, uh_feed_diagnose(feed, events), feed->missing == 0);
            break;
        }
    }
    define_track(stream);
}

void uh_stream_flush(uh_stream *stream)
{
    uh_nest_methods(&stream->feed.nest)->flush_track(stream->feed.nest.track);

    /* Threads are often named just after they start, and seldom later: ask at doubling ages. */
    int64_t now = uh_process_now(stream->feed.process);
    if (!stream->named && now >= stream->name_due) {
        char name[sizeof stream->name];
        uh_os_thread_name(stream->feed.process->pid, stream->os_id, name, sizeof name);
        set_name(stream, uh_text(name), false);
        stream->name_due = now + (now - stream->created);
    }
    define_track(stream);
}

void uh_stream_close(uh_stream *stream)
{
    uh_feed *feed = &stream->feed;
    if (stream->exited)
        leave_fiber(stream, UH_DEED_LEAVE);
    define_track(stream);
    uh_feed_close(feed, stream->exited ? feed->nest.now : uh_process_now(feed->process));
}
