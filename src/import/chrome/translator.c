#include "import/chrome/translator.h"

#include "import/chrome/async.h"
#include "import/chrome/envelope.h"
#include "import/chrome/ids.h"
#include "import/chrome/notes.h"
#include "import/error.h"

#include <inttypes.h>

enum {
    ASYNC,
    EDGES,
    ZONES,
    BATCHES,
};

typedef struct batch_mark {
    size_t count;
    size_t notes_size;
} batch_mark;

struct uh_translator {
    const uh_chrome_sink *sink;
    uh_names names;
    uh_notes notes;
    GString *room; /* for decoding ids */
    uh_batch batches[BATCHES];

    /* The latest scan. */
    uh_chunk chunk;
    uh_json json;
    uh_chrome_totals totals;
    GPtrArray *deferred; /* the start of each event that must wait for the commit */
    batch_mark before[BATCHES];
};

uh_translator *uh_translator_new(const uh_chrome_sink *sink)
{
    uh_translator *t = g_new0(uh_translator, 1);
    t->sink = sink;
    t->room = g_string_new(nullptr);
    t->batches[ASYNC].sorter = sink->async;
    t->batches[EDGES].sorter = sink->edges;
    t->batches[ZONES].sorter = sink->zones;
    t->deferred = g_ptr_array_new();
    uh_notes_init(&t->notes);
    return t;
}

void uh_translator_free(uh_translator *t)
{
    uh_names_free(&t->names);
    uh_notes_free(&t->notes);
    g_string_free(t->room, true);
    for (int i = 0; i < BATCHES; i++)
        uh_batch_free(&t->batches[i]);
    g_ptr_array_unref(t->deferred);
    g_free(t);
}

static bool time_fits(int64_t ns, GError **error)
{
    return (ns > -UH_MAX_TIME && ns < UH_MAX_TIME) ||
           uh_import_fail(error, "a time is over 146 years from zero, which is the limit; "
                                 "\"ts\" and \"dur\" are in microseconds");
}

static void add_item(uh_translator *t, int batch, uh_item item)
{
    uh_batch_add(&t->batches[batch], item, uh_buffer_span(&t->notes.records));
}

static bool add_zone_notes(uh_translator *t, const uh_chrome_event *event, GError **error)
{
    return t->sink->zones_only || (uh_notes_add_arguments(&t->notes, event, error) &&
                                   (event->of[UH_MEMBER_BIND_ID].size == 0 ||
                                    uh_notes_add_binding(&t->notes, event, &t->names, error)));
}

static bool add_zone_event(uh_translator *t, const uh_chrome_event *event, uh_item item,
                           GError **error)
{
    int batch = item.kind == UH_ITEM_BEGIN || item.kind == UH_ITEM_END ? EDGES : ZONES;
    /* An end's name is enough, but the site that its beginning had is still in the cache. */
    if (item.kind != UH_ITEM_END) {
        item.site = uh_names_zone_site(&t->names, event, error);
    } else if (!event->of[UH_MEMBER_NAME].size ||
               !(item.site = uh_names_known_site(&t->names, event))) {
        item.kind = UH_ITEM_NAMED_END;
        item.site = uh_names_text(&t->names, event, error);
    }
    if (!item.site || !add_zone_notes(t, event, error))
        return false;
    add_item(t, batch, item);
    return true;
}

static bool add_complete_event(uh_translator *t, const uh_chrome_event *event, uh_item *item,
                               GError **error)
{
    int64_t duration = uh_chrome_time(event->of[UH_MEMBER_DUR]);
    if (duration < 0) {
        t->totals.bad_events++;
        return true;
    }
    item->kind = UH_ITEM_ZONE;
    item->end_ns += duration;
    if (G_UNLIKELY(event->of[UH_MEMBER_MARK].size > 0)) {
        if (uh_marked_number(event, "unfinished"))
            item->kind = UH_ITEM_UNFINISHED;
        if (!uh_notes_add_budget(&t->notes, event, error))
            return false;
    }
    return time_fits(duration, error) && time_fits(item->end_ns, error) &&
           add_zone_event(t, event, *item, error);
}

static bool add_moment(uh_translator *t, const uh_chrome_event *event, char phase, uh_item item,
                       GError **error)
{
    if (t->sink->zones_only)
        return true;
    if (phase == 'C' ? !uh_notes_add_counters(&t->notes, event, &t->names, error)
                     : !uh_notes_add_message(&t->notes, event, error))
        return false;
    item.kind = UH_ITEM_MOMENT;
    add_item(t, ZONES, item);
    return true;
}

static bool add_flow_event(uh_translator *t, const uh_chrome_event *event, char phase, uint64_t id,
                           uh_item item, GError **error)
{
    uh_flow_phase step = phase == 's'   ? UH_FLOW_BEGINS
                         : phase == 't' ? UH_FLOW_STEPS
                                        : UH_FLOW_ENDS;
    if (!uh_notes_add_flow(&t->notes, event, id, step, &t->names, error))
        return false;
    item.kind = UH_ITEM_FLOW;
    if (phase == 'f' && !uh_json_equals(event->of[UH_MEMBER_BINDING_POINT], "e")) {
        item.kind = UH_ITEM_PRELUDE;
        item.end_ns = UH_MAX_TIME;
    }
    add_item(t, ZONES, item);
    return true;
}

/* What an async event's item has for its site. A step is named by its argument. */
static uint32_t async_site(uh_translator *t, uh_chrome_event event, char phase, GError **error)
{
    if (phase == 'e' || phase == 'F')
        return uh_names_text(&t->names, &event, error);
    uh_span step = {};
    if (phase == 'T' || phase == 'p')
        step = uh_json_member_named(event.of[UH_MEMBER_ARGS], "step");
    if (step.size > 0)
        event.of[UH_MEMBER_NAME] = step;
    return uh_names_zone_site(&t->names, &event, error);
}

static bool add_async_event(uh_translator *t, const uh_chrome_event *event, char phase, uint64_t id,
                            uh_item item, GError **error)
{
    uh_async_head head = {uh_chrome_mix_id(id, event->of[UH_MEMBER_CAT], t->room), item.track,
                          phase};
    /* The older kinds do not nest, so each name is a tree of its own. */
    if (strchr("STpF", phase))
        head.tree = uh_chrome_mix_id(head.tree, event->of[UH_MEMBER_NAME], t->room);
    uh_put_bytes(&t->notes.records, &head, sizeof head);
    if (t->notes.records.failed)
        return uh_import_fail(error, "out of memory");

    item.track = 0;
    item.kind = UH_ITEM_MOMENT;
    bool described = phase == 'n' ? uh_notes_add_message(&t->notes, event, error)
                                  : (item.site = async_site(t, *event, phase, error)) &&
                                        add_zone_notes(t, event, error);
    if (described)
        add_item(t, ASYNC, item);
    return described;
}

/* An async or a flow event. */
static bool add_event_with_id(uh_translator *t, const uh_chrome_event *event, char phase,
                              uh_item *item, GError **error)
{
    /* An export's span is whole in its beginning, on the thread that stands for its lane. */
    if ((phase == 'b' || phase == 'e') && uh_marked_number(event, "placed"))
        return phase == 'e' || add_complete_event(t, event, item, error);
    uint64_t id;
    if (!uh_chrome_scoped_id(event, t->room, &id)) {
        t->totals.not_imported++;
        return true;
    }
    bool is_flow = strchr("stf", phase);
    if (t->sink->zones_only && (is_flow || phase == 'n'))
        return true;
    return (is_flow ? add_flow_event : add_async_event)(t, event, phase, id, *item, error);
}

static bool add_timed_event(uh_translator *t, const uh_chrome_event *event, char phase,
                            uh_item *item, GError **error)
{
    t->notes.records.size = 0;
    switch (phase) {
    case 'X':
        return add_complete_event(t, event, item, error);
    case 'B':
    case 'E':
        item->kind = phase == 'B' ? UH_ITEM_BEGIN : UH_ITEM_END;
        return add_zone_event(t, event, *item, error);
    case 'C':
    case 'i':
    case 'I':
    case 'R':
        return add_moment(t, event, phase, *item, error);
    default:
        if (strchr("bneSTpFstf", phase))
            return add_event_with_id(t, event, phase, item, error);
        t->totals.not_imported++;
        return true;
    }
}

/* Returns false, having had no effect, if the event needs the catalog or is past a limit. */
static bool translate(uh_translator *t, const uh_chrome_event *event, char phase, uint64_t offset,
                      GError **error)
{
    if (phase == 'M')
        return uh_names_learn(&t->names, event, error) &&
               uh_marks_learn(t->sink->marks, &t->names, event, error);
    int64_t time = uh_chrome_time(event->of[UH_MEMBER_TS]);
    if (time == UH_NOT_A_TIME) {
        t->totals.bad_events++;
        return true;
    }

    uh_item item = {.start_ns = time, .end_ns = time, .order = offset};
    if (!time_fits(time, error) || !(item.track = uh_names_track(&t->names, event, error)) ||
        !add_timed_event(t, event, phase, &item, error))
        return false;
    uh_extent_include(&t->totals.extent, uh_extent_of(time, item.end_ns));
    return true;
}

static uint64_t offset_of(const uh_translator *t, const uint8_t *at)
{
    return t->chunk.offset + (uint64_t)(at - t->chunk.data);
}

static const uint8_t *scan_object(uh_translator *t, const uint8_t *at)
{
    uh_chrome_event event;
    const uint8_t *next = uh_chrome_scan_event(&t->json, at, &event);
    if (!next)
        return nullptr;

    char phase = uh_chrome_phase(event.of[UH_MEMBER_PH]);
    if (phase) {
        t->totals.events++;
        if (!translate(t, &event, phase, offset_of(t, at), nullptr))
            g_ptr_array_add(t->deferred, (void *)at);
    } else if (*uh_json_skip_space(at + 1) != '}') {
        /* An empty object is no fault: many writers put one first, to make their commas easy. */
        t->totals.other_values++;
    }
    return next;
}

static const uint8_t *scan_other_value(uh_translator *t, const uint8_t *at)
{
    const uint8_t *next = uh_json_skip_value(&t->json, at);
    if (next == t->json.end)
        return uh_json_fail(&t->json, next, "a number may go on in the next chunk");
    t->totals.other_values += next != nullptr;
    return next;
}

uh_scan uh_translator_scan(uh_translator *t, uh_chunk chunk)
{
    t->chunk = chunk;
    t->json = uh_json_over(chunk.data, chunk.size);
    t->totals = (uh_chrome_totals){.extent = UH_NO_EXTENT};
    for (int i = 0; i < BATCHES; i++)
        t->before[i] = (batch_mark){t->batches[i].count, t->batches[i].notes.size};
    g_ptr_array_set_size(t->deferred, 0);

    const uint8_t *at;
    const uint8_t *next = chunk.data;
    do {
        for (at = next; uh_is_separator(*at);)
            at++;
        if (*at == ']')
            return (uh_scan){UH_SCAN_CLOSED, (size_t)(at + 1 - chunk.data), nullptr};
        next = *at == '{' ? scan_object(t, at) : scan_other_value(t, at);
    } while (next);
    if (uh_json_cut(&t->json))
        return (uh_scan){UH_SCAN_MORE, (size_t)(at - chunk.data), nullptr};
    return (uh_scan){UH_SCAN_MALFORMED, (size_t)(t->json.failed_at - chunk.data), t->json.problem};
}

void uh_translator_discard(uh_translator *t)
{
    for (int i = 0; i < BATCHES; i++) {
        t->batches[i].count = t->before[i].count;
        t->batches[i].notes.size = t->before[i].notes_size;
    }
}

static bool translate_deferred(uh_translator *t, GError **error)
{
    for (guint i = 0; i < t->deferred->len; i++) {
        const uint8_t *at = t->deferred->pdata[i];
        uh_chrome_event event;
        uh_chrome_scan_event(&t->json, at, &event);
        uint64_t offset = offset_of(t, at);
        if (!translate(t, &event, uh_chrome_phase(event.of[UH_MEMBER_PH]), offset, error)) {
            g_prefix_error(error, "the event at byte %" PRIu64 ": ", offset);
            return false;
        }
    }
    return true;
}

bool uh_translator_commit(uh_translator *t, uh_chrome_totals *totals, GError **error)
{
    t->names.catalog = t->sink->catalog;
    bool translated = translate_deferred(t, error);
    t->names.catalog = nullptr;

    uh_extent_include(&totals->extent, t->totals.extent);
    totals->events += t->totals.events;
    totals->other_values += t->totals.other_values;
    totals->bad_events += t->totals.bad_events;
    totals->not_imported += t->totals.not_imported;
    return translated;
}

bool uh_translator_spill(uh_translator *t, bool all, GError **error)
{
    bool (*spill)(uh_batch *, GError **) = all ? uh_batch_spill : uh_batch_spill_if_full;
    for (int i = 0; i < BATCHES; i++) {
        if (!spill(&t->batches[i], error))
            return false;
    }
    return true;
}
