/* No index leads from one note of a flow to the next, so the search widens around the zone until it
 * has both ends of each flow, or has read as much as a tooltip can wait for. */
#include "query/flows/zone_flows.h"

#include "query/search/subset.h"

enum {
    MOST_FLOWS = 32,
    MOST_BYTES = 4 << 20, /* of the blocks in one round */
    FIRST_REACH_NS = 20'000'000,
    WIDENING = 8,
};

typedef struct search {
    uint32_t track;
    const uh_zone *zone;
    uh_flow_key keys[MOST_FLOWS]; /* from the first round on */
    size_t key_count;
    GArray *flows;
} search;

static bool is_wanted(const void *context, uh_flow_key key)
{
    const search *s = context;
    for (size_t i = 0; i < s->key_count; i++) {
        if (s->keys[i].id == key.id && s->keys[i].name == key.name)
            return true;
    }
    return s->key_count == 0;
}

static void take_flow(void *context, const uh_flow *flow)
{
    search *s = context;
    bool passes = false;
    for (const uh_step *step = uh_first_step(flow); step <= uh_last_step(flow); step++)
        passes |= step->track == s->track && step->site == s->zone->site &&
                  step->depth == s->zone->depth && step->start_ns == s->zone->start_ns;
    if (passes && s->flows->len < MOST_FLOWS) {
        g_array_ref(flow->steps);
        g_array_append_vals(s->flows, flow, 1);
    }
}

/* Reads and frees a selection. Returns false, and keeps what it had, if that is too large. */
static bool look_in(search *s, uh_selection selection)
{
    bool is_affordable = uh_selected_bytes(&selection) <= MOST_BYTES;
    if (is_affordable) {
        g_array_set_size(s->flows, 0);
        uh_read_flows(&(uh_flow_scope){&selection, is_wanted, s}, take_flow, s);
    }
    uh_selection_free(&selection);
    return is_affordable;
}

static bool has_loose_ends(const search *s)
{
    for (guint i = 0; i < s->flows->len; i++) {
        if (!uh_flow_is_whole(&g_array_index(s->flows, uh_flow, i)))
            return true;
    }
    return false;
}

uh_rows uh_flows_through(uh_report *report, uh_trace *trace, uint32_t track, const uh_zone *zone)
{
    g_autoptr(GArray) flows = uh_flows_new();
    g_autofree bool *own = g_new0(bool, trace->tracks->len);
    own[track] = true;
    search s = {track, zone, .flows = flows};
    uh_window window = {zone->start_ns, zone->end_ns + 1};
    look_in(&s, uh_select_notes(trace, window, own, uh_note_bit(UH_NOTE_FLOW)));
    for (; s.key_count < flows->len; s.key_count++)
        s.keys[s.key_count] = uh_first_step(&g_array_index(flows, uh_flow, s.key_count))->key;

    /* A flow that is whole within the zone may yet have steps on other tracks. */
    for (int64_t reach_ns = FIRST_REACH_NS; flows->len > 0; reach_ns *= WIDENING) {
        window = (uh_window){uh_max(zone->start_ns - reach_ns, 0),
                             uh_min(zone->end_ns + reach_ns, UH_MAX_TIME)};
        if (!look_in(&s, uh_select_flows(trace, window)) || !has_loose_ends(&s) ||
            reach_ns > uh_min(trace->duration_ns, UH_MAX_TIME / WIDENING))
            break;
    }
    return uh_flow_rows(report, trace, flows);
}
