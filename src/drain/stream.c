#include "drain/stream.h"

#include "drain/host.h"

#include <inttypes.h>
#include <stdio.h>

/* Events, whose edges stay in the fastest cache until they are packed. */
enum {
    BATCH = 512
};

static uint64_t ticks_of(uint64_t word)
{
    return word >> UH_EVENT_TICK_SHIFT;
}

static uint32_t site_of(uint64_t word)
{
    return (uint32_t)word >> UH_EVENT_KIND_BITS & ((1U << UH_RING_SITE_BITS) - 1);
}

static uint32_t kind_of(uint64_t word)
{
    return word & ((1U << UH_EVENT_KIND_BITS) - 1);
}

static int64_t unit_ns(const uh_stream *stream)
{
    return stream->process->timebase->unit_ns;
}

static void define_track(uh_stream *stream)
{
    char os_id[16];
    snprintf(os_id, sizeof os_id, "%" PRIu32, stream->os_id);
    struct uh_track_record track = {stream->track,  stream->process->id,  UH_TRACK_THREAD, 0,
                                    uh_text(os_id), uh_text(stream->name)};
    uh_writer_define(stream->process->ledger->writer,
                     &(uh_record){UH_RECORD_TRACK, .track = track});
    stream->renamed = false;
}

static void set_name(uh_stream *stream, uh_span text, bool by_program)
{
    if (!by_program && (stream->named || text.size == 0))
        return;
    char name[sizeof stream->name];
    snprintf(name, sizeof name, "%.*s", (int)text.size, (const char *)text.data);
    stream->named = by_program;
    stream->renamed |= strcmp(stream->name, name) != 0;
    memcpy(stream->name, name, sizeof name);
}

static void note_gap(uh_stream *stream, uh_gap_reason reason, int64_t end, uint64_t events)
{
    struct uh_gap_record gap = {stream->track, reason, stream->nest.now * unit_ns(stream),
                                uh_max(end, stream->nest.now) * unit_ns(stream), (int64_t)events};
    uh_ledger_gap(stream->process->ledger, gap);
}

/* Finds the stretch that holds some ticks. Returns false if they cannot be real. */
static bool locate(uh_stream *stream, uint64_t ticks)
{
    if (ticks - stream->stretch.first_tick < stream->stretch.length)
        return true;
    uh_stretch found;
    if (!uh_timebase_find(stream->process->timebase, ticks, &found))
        return false;
    stream->stretch = found;
    return true;
}

/* Moves the thread's time on to some ticks, if they can be real. */
static bool advance(uh_stream *stream, uint64_t ticks)
{
    if (!locate(stream, ticks))
        return false;
    int64_t time = uh_stretch_time(&stream->stretch, ticks - stream->stretch.first_tick);
    if (stream->missing)
        note_gap(stream, UH_GAP_SCRIBBLED, time, 1);
    stream->missing = false;
    /* One unit can be lost to rounding, where two stretches meet. */
    if (time < stream->nest.now - 1)
        uh_ledger_tally(stream->process->ledger, UH_TALLY_CLOCK_REVERSE, 0, 1);
    stream->nest.now = uh_max(stream->nest.now, time);
    return true;
}

bool uh_stream_open(uh_stream *stream, uh_process_context *process)
{
    uh_ledger *ledger = process->ledger;
    *stream = (uh_stream){.process = process, .nest.ledger = ledger, .renamed = true};
    stream->track = uh_ledger_next_id(ledger, &ledger->tracks);
    stream->created = uh_timebase_now(process->timebase);
    stream->nest.packer = uh_packer_new(ledger->writer, stream->track, process->timebase->unit_ns);
    return stream->nest.packer != NULL;
}

void uh_stream_lose(uh_stream *stream)
{
    uh_nest_break(&stream->nest);
    stream->missing = true;
}

void uh_stream_enter(uh_stream *stream, const uh_ring_header *header)
{
    uh_nest *nest = &stream->nest;
    stream->renamed |= stream->os_id != header->os_id;
    stream->os_id = header->os_id;
    nest->blind |= header->forked;
    if (!header->stalled || !advance(stream, header->stalled))
        return;

    int64_t stalled = nest->now;
    advance(stream, header->base);
    int64_t resumed = nest->now;
    if (header->lost > 0) {
        nest->now = stalled;
        uh_nest_break(nest);
        note_gap(stream, UH_GAP_DROPPED, resumed, header->lost);
        nest->now = resumed;
    } else {
        uint32_t site = uh_ledger_own_site(nest->ledger, UH_SITE_PROFILER, "(waiting for unhitch)");
        uh_packer_begin(nest->packer, stalled, site, UH_SITE_PROFILER);
        uh_packer_end(nest->packer, resumed, false);
        uh_ledger_tally(nest->ledger, UH_TALLY_WAIT, 0, (resumed - stalled) * unit_ns(stream));
    }
}

/* Takes up to BATCH events, for as long as they are edges that need no thought, and returns how
 * many. This is the drain's hot loop, which is why its state is in local variables. */
static size_t read_plain_edges(uh_stream *stream, uint64_t base, const volatile uint64_t *words,
                               size_t count)
{
    uh_nest *nest = &stream->nest;
    const uint32_t *ids = stream->process->sites.ids;
    const size_t id_count = stream->process->sites.capacity;
    const uh_stretch stretch = stream->stretch;
    const uint64_t into_stretch = base - stretch.first_tick;
    uint32_t *top = &nest->stack[nest->depth];
    int64_t now = nest->now;
    uh_edge edges[2 * BATCH];
    uh_edge *edge = edges;

    size_t taken = 0;
    for (; taken < count; taken++) {
        uint64_t word = words[taken];
        uint64_t offset = ticks_of(word) + into_stretch;
        if (offset >= stretch.length || site_of(word) >= id_count)
            break;
        int64_t time = uh_stretch_time(&stretch, offset);
        uint32_t site = ids[site_of(word)];
        if (time < now || site == 0)
            break;

        uint32_t kind = kind_of(word);
        if (kind == UH_EDGE_BEGIN) {
            *++top = site;
            *edge++ = (uh_edge){time, uh_op_begin(site)};
        } else if ((kind == UH_EDGE_CLOSE && *top == site) ||
                   (kind == UH_EDGE_END && *top <= UH_ENTRY_SITE)) {
            top--;
            *edge++ = (uh_edge){time, UH_OP_END};
        } else if (kind == UH_EDGE_NEXT && *top <= UH_ENTRY_SITE) {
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
    uh_packer_add_edges(nest->packer, edges, (size_t)(edge - edges));
    return taken;
}

/* A long event, out of the program's reach. */
typedef struct long_event {
    uh_payload_type type;
    uint32_t site; /* in the trace */
    uh_span key;
    uh_span payload; /* followed by zeroes, to the size of a number */
} long_event;

static void add_note(uh_stream *stream, uh_record note)
{
    uh_packer_note(stream->nest.packer, stream->nest.now, &note);
}

static void add_argument(uh_stream *stream, const long_event *event, uh_value_type type)
{
    struct uh_argument_note argument = {.key = event->key, .type = type};
    if (type == UH_VALUE_TEXT)
        argument.text = event->payload;
    else
        memcpy(&argument.number, event->payload.data, sizeof argument.number);
    /* A zone that is left out takes its metadata with it. */
    if (stream->nest.too_deep == 0)
        add_note(stream, (uh_record){UH_NOTE_ARGUMENT, .argument = argument});
}

static void add_label(uh_stream *stream, uh_span both)
{
    size_t key_size = strnlen((const char *)both.data, both.size);
    if (key_size == both.size)
        return;
    struct uh_label_record label = {{both.data, key_size},
                                    {both.data + key_size + 1, both.size - key_size - 1}};
    uh_ledger_label(stream->process->ledger, label, stream->nest.now * unit_ns(stream));
}

static void apply(uh_stream *stream, const long_event *event)
{
    double number;
    memcpy(&number, event->payload.data, sizeof number);
    switch (event->type) {
    case UH_PAYLOAD_FRAME:
        uh_nest_frame(&stream->nest, (uh_mark){event->site, number});
        break;
    case UH_PAYLOAD_MARK:
        uh_nest_mark(&stream->nest, (uh_mark){event->site, number});
        break;
    case UH_PAYLOAD_COUNTER:
        add_note(stream, uh_counter_note(event->site, number));
        break;
    case UH_PAYLOAD_INTEGER:
        add_argument(stream, event, UH_VALUE_INTEGER);
        break;
    case UH_PAYLOAD_REAL:
        add_argument(stream, event, UH_VALUE_REAL);
        break;
    case UH_PAYLOAD_TEXT:
        add_argument(stream, event, UH_VALUE_TEXT);
        break;
    case UH_PAYLOAD_MESSAGE:
        add_note(stream, (uh_record){UH_NOTE_MESSAGE, .message = {event->payload}});
        break;
    case UH_PAYLOAD_BOOKMARK:
        add_note(stream, (uh_record){UH_NOTE_BOOKMARK, .message = {event->payload}});
        break;
    case UH_PAYLOAD_LABEL:
        add_label(stream, event->payload);
        break;
    case UH_PAYLOAD_NAME:
    case UH_PAYLOAD_OS_NAME:
        set_name(stream, event->payload, event->type == UH_PAYLOAD_NAME);
        break;
    case UH_PAYLOAD_EXIT:
        stream->exited = true;
        break;
    default:
        break;
    }
}

/* Fills in the event's key or site, if its type has one. Returns false if that cannot be real. */
static bool identify(uh_sites *sites, uint32_t id, long_event *event)
{
    if (uh_payload_has_key(event->type)) {
        event->key = uh_sites_key(sites, id);
        return event->key.data != NULL;
    }
    if (event->type >= UH_PAYLOAD_MESSAGE)
        return true;
    event->site = uh_sites_resolve(sites, id);
    return event->site != 0;
}

/* Returns the words that the payload at `words` takes, or 0 if the event cannot be real. */
static size_t read_long(uh_stream *stream, uint64_t ticks, uint32_t id, const uint64_t *words,
                        size_t count)
{
    uint8_t bytes[UH_ENTRY_MAX];
    memset(bytes, 0, sizeof(double));
    long_event event = {.payload.data = bytes};
    event.type = uh_copy_payload(words, count, bytes, sizeof bytes, &event.payload.size);
    if (!event.type || !identify(&stream->process->sites, id, &event))
        return 0;
    advance(stream, ticks);
    apply(stream, &event);
    return 1 + uh_words_for(event.payload.size);
}

/* Takes one event of any kind, and returns its length in words, or 0 if it cannot be real. */
static size_t read_event(uh_stream *stream, uint64_t base, const uint64_t *words, size_t count)
{
    static void (*const edges[1 << UH_EVENT_KIND_BITS])(uh_nest *, uint32_t) = {
        [UH_EDGE_BEGIN] = uh_nest_begin,
        [UH_EDGE_CLOSE] = uh_nest_close,
        [UH_EDGE_END] = uh_nest_end,
        [UH_EDGE_NEXT] = uh_nest_next,
    };
    uint64_t word = *(const volatile uint64_t *)words;
    uint64_t ticks = base + ticks_of(word);
    /* The time is looked at first, since it is the quickest to expose garbage. */
    if (!locate(stream, ticks))
        return 0;
    if (kind_of(word) == UH_EVENT_LONG) {
        size_t rest = read_long(stream, ticks, site_of(word), words + 1, count - 1);
        return rest ? 1 + rest : 0;
    }
    uint32_t site =
        edges[kind_of(word)] ? uh_sites_resolve(&stream->process->sites, site_of(word)) : 0;
    if (site == 0)
        return 0;
    advance(stream, ticks);
    edges[kind_of(word)](&stream->nest, site);
    return 1;
}

void uh_stream_read(uh_stream *stream, uint64_t base, const uint64_t *words, size_t count)
{
    uh_nest *nest = &stream->nest;
    for (size_t done = 0; done < count;) {
        size_t batch = count - done < BATCH ? count - done : BATCH;
        size_t taken = 0;
        if (!stream->missing && nest->depth + batch < UH_NEST_LIMIT && uh_nest_reserve(nest, batch))
            taken = read_plain_edges(stream, base, words + done, batch);
        done += taken;
        if (taken == batch)
            continue;

        taken = read_event(stream, base, words + done, count - done);
        if (taken == 0) {
            uh_stream_lose(stream);
            break;
        }
        done += taken;
    }
    if (stream->renamed)
        define_track(stream);
}

void uh_stream_flush(uh_stream *stream)
{
    uh_packer_flush(stream->nest.packer);

    /* Threads are often named just after they start, and seldom later: ask at doubling ages. */
    int64_t now = uh_timebase_now(stream->process->timebase);
    if (!stream->named && now >= stream->name_due) {
        char name[sizeof stream->name];
        uh_os_thread_name(stream->process->pid, stream->os_id, name, sizeof name);
        set_name(stream, uh_text(name), false);
        stream->name_due = now + (now - stream->created);
    }
    if (stream->renamed)
        define_track(stream);
}

void uh_stream_close(uh_stream *stream)
{
    int64_t now = uh_timebase_now(stream->process->timebase);
    if (stream->missing)
        note_gap(stream, UH_GAP_SCRIBBLED, now, 1);
    if (stream->renamed)
        define_track(stream);
    uh_packer_close(stream->nest.packer, stream->exited ? stream->nest.now : now);
    uh_free(stream->nest.stack);
}
