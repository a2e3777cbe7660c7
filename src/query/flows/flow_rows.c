#include "query/flows/flow_rows.h"

typedef struct step_row {
    const char *phase;
    int64_t time_ns;
    int64_t after_ns;
    const char *track;
    int64_t track_number;
    int64_t lane;
    int64_t depth;
    const char *zone;
} step_row;

typedef struct flow_row {
    const char *name;
    const char *id; /* a text, as readers of JSON lose the last digits of a large number */
    int64_t latency_ns;
    int64_t step_count;
    uh_rows steps;
} flow_row;

static const uh_field step_fields[] = {
    UH_FIELD(step_row, phase, "phase", "", TEXT),
    UH_FIELD(step_row, time_ns, "time_ns", "at", TIME),
    UH_FIELD(step_row, after_ns, "after_ns", "after", DURATION),
    UH_FIELD(step_row, track, "track", "track", TEXT),
    UH_FIELD(step_row, track_number, "track_number", nullptr, NUMBER),
    UH_FIELD(step_row, lane, "lane", nullptr, NUMBER),
    UH_FIELD(step_row, depth, "depth", nullptr, NUMBER),
    UH_FIELD(step_row, zone, "zone", "zone", TEXT),
    {},
};

const uh_field uh_flow_fields[] = {
    UH_FIELD(flow_row, name, "name", "flow", TEXT),
    UH_FIELD(flow_row, id, "id", "id", TEXT),
    UH_FIELD(flow_row, latency_ns, "latency_ns", "latency", DURATION),
    UH_FIELD(flow_row, step_count, "step_count", nullptr, COUNT),
    UH_NESTED(flow_row, steps, "steps", "", ALL_ROWS, step_fields),
    {},
};

void uh_flow_clear(gpointer flow)
{
    g_array_unref(((uh_flow *)flow)->steps);
}

GArray *uh_flows_new(void)
{
    GArray *flows = g_array_new(FALSE, FALSE, sizeof(uh_flow));
    g_array_set_clear_func(flows, uh_flow_clear);
    return flows;
}

static int64_t lane_of(const uh_trace *trace, uint32_t track)
{
    uint32_t owner = uh_track_at(trace, track)->owner;
    int64_t lane = 0;
    for (uint32_t id = owner; id < track; id++)
        lane += uh_track_at(trace, id)->owner == owner;
    return lane;
}

static GArray *list_steps(const uh_trace *trace, const uh_flow *flow)
{
    static const char *const phases[] = {"begin", "step", "end"};
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(step_row), flow->steps->len);
    for (const uh_step *step = uh_first_step(flow); step <= uh_last_step(flow); step++) {
        uint32_t owner = uh_track_at(trace, step->track)->owner;
        bool in_zone = step->site != UH_NO_ZONE;
        step_row row = {
            .phase = phases[step->phase],
            .time_ns = step->time_ns,
            .after_ns = rows->len > 0 ? step->time_ns - step[-1].time_ns : UH_ABSENT,
            .track = uh_track_at(trace, owner)->name,
            .track_number = owner,
            .lane = lane_of(trace, step->track),
            .depth = in_zone ? step->depth : UH_ABSENT,
            .zone = in_zone ? uh_site_at(trace, step->site)->name : nullptr,
        };
        g_array_append_val(rows, row);
    }
    return rows;
}

uh_rows uh_flow_rows(uh_report *report, const uh_trace *trace, const GArray *flows)
{
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(flow_row), flows->len);
    for (guint i = 0; i < flows->len; i++) {
        const uh_flow *flow = &g_array_index(flows, uh_flow, i);
        flow_row row = {
            .name = uh_first_step(flow)->key.name,
            .id = uh_report_text(report, "%" G_GUINT64_FORMAT, uh_first_step(flow)->key.id),
            .latency_ns = uh_flow_is_whole(flow) ? uh_flow_length(flow) : UH_ABSENT,
            .step_count = flow->step_count,
            .steps = uh_report_rows(report, list_steps(trace, flow)),
        };
        g_array_append_val(rows, row);
    }
    return uh_report_rows(report, rows);
}
