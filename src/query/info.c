/* The `info` query: what a trace holds, where it came from, and what is missing from it. */
#include "format/kind_names.h"
#include "query/caveats.h"
#include "query/rank.h"
#include "query/settings.h"
#include "query/units.h"
#include "query/whereabouts.h"
#include "reader/scan.h"

#include <math.h>

/* Up to this size, checking the whole file takes no time worth saving. */
enum {
    ALWAYS_VERIFIED = 128 << 20
};

typedef struct process_row {
    int64_t pid;
    const char *os_id;
    const char *executable;
    const char *build_id;
    const char *clock;
} process_row;

typedef struct track_row {
    const char *name;
    int64_t number;
    const char *kind;
    const char *pid;
    const char *process_name;
    const char *tid;
    int64_t zones;
    int64_t frames;
} track_row;

typedef struct heap_row {
    const char *name;
    const char *pid;
    double sample_bytes;
} heap_row;

typedef struct open_row {
    const char *track;
    const char *name;
    int64_t depth;
    int64_t start_ns;
    int64_t duration_ns;
    uh_place place;
} open_row;

typedef struct gap_row {
    const char *track;
    uh_gap gap;
    const char *reason;
    bool paused;
} gap_row;

typedef struct tally_row {
    int64_t count;
    const char *what;
    const char *name;
    uh_place place;
} tally_row;

typedef struct info {
    int64_t zones;
    int64_t async_spans;
    int64_t frames;
    int64_t memory_events;
    int64_t duration_ns;
    bool complete;
    bool verified;
    int64_t lost_events;
    int64_t anomalies;
    int64_t unseen_begins;
    int64_t paused_ns;
    int64_t not_imported;
    int64_t wait_ns;
    int64_t signal;
    const char *death;
    const char *started;
    int64_t wall_ns;
    int64_t monotonic_ns;
    const char *host;
    const char *source;
    int64_t size;
    uh_rows labels;
    uh_rows processes;
    uh_rows tracks;
    uh_rows heaps;
    uh_rows counters;
    uh_rows categories;
    uh_rows settings;
    uh_rows open_zones;
    uh_rows gaps;
    uh_rows dropped_sites;
    uh_rows unseen_begin_sites;
    uh_rows anomaly_sites;
} info;

static const uh_field label_fields[] = {
    UH_FIELD(uh_trace_label, key, "key", "label", TEXT),
    UH_FIELD(uh_trace_label, value, "value", "value", TEXT),
    {0},
};

static const uh_field process_fields[] = {
    UH_FIELD(process_row, pid, "pid", nullptr, NUMBER),
    UH_FIELD(process_row, os_id, "id", "process", TEXT),
    UH_FIELD(process_row, clock, "clock", "clock", TEXT),
    UH_FIELD(process_row, build_id, "build_id", "build id", TEXT),
    UH_FIELD(process_row, executable, "executable", "executable", TEXT),
    {0},
};

static const uh_field track_fields[] = {
    UH_FIELD(track_row, name, "name", "track", TEXT),
    UH_FIELD(track_row, number, "track_number", "number", NUMBER),
    UH_FIELD(track_row, kind, "kind", "kind", TEXT),
    UH_FIELD(track_row, pid, "process", "process", TEXT),
    UH_FIELD(track_row, process_name, "process_name", nullptr, TEXT),
    UH_FIELD(track_row, tid, "id", "id", TEXT),
    UH_FIELD(track_row, zones, "zones", "zones", COUNT),
    UH_FIELD(track_row, frames, "frames", "frames", COUNT_IF_ANY),
    {0},
};

static const uh_field heap_fields[] = {
    UH_FIELD(heap_row, name, "name", "heap", TEXT),
    UH_FIELD(heap_row, pid, "process", "process", TEXT),
    UH_FIELD(heap_row, sample_bytes, "sample_bytes", "bytes a sample", REAL),
    {0},
};

static const uh_field counter_fields[] = {
    UH_FIELD(uh_source_site, name, "name", "counter", TEXT),
    {0},
};

static const uh_field open_fields[] = {
    UH_FIELD(open_row, name, "name", "zone still open", TEXT),
    UH_FIELD(open_row, track, "track", "track", TEXT),
    UH_FIELD(open_row, depth, "depth", "depth", NUMBER),
    UH_FIELD(open_row, start_ns, "start_ns", "since", TIME),
    UH_FIELD(open_row, duration_ns, "duration_ns", "for", DURATION),
    UH_PLACE_FIELDS(open_row),
    {0},
};

static const uh_field gap_fields[] = {
    UH_FIELD(gap_row, track, "track", "gap in", TEXT),
    UH_FIELD(gap_row, gap.begin_ns, "from_ns", "from", TIME),
    UH_FIELD(gap_row, gap.end_ns, "to_ns", "to", TIME),
    UH_FIELD(gap_row, gap.events, "events", "events lost", COUNT_IF_ANY),
    UH_FIELD(gap_row, reason, "reason", "because", TEXT),
    UH_FIELD(gap_row, paused, "paused", nullptr, FLAG),
    {0},
};

#define TALLY_FIELDS(heading)                                                                      \
    UH_FIELD(tally_row, count, "count", heading, COUNT),                                           \
        UH_FIELD(tally_row, name, "name", "zone", TEXT), UH_PLACE_FIELDS(tally_row)

static const uh_field dropped_fields[] = {TALLY_FIELDS("events dropped"), {0}};
static const uh_field unseen_fields[] = {TALLY_FIELDS("ends without a seen beginning"), {0}};
static const uh_field anomaly_fields[] = {
    UH_FIELD(tally_row, what, "what", "anomaly", TEXT),
    TALLY_FIELDS("count"),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(info, zones, "zones", "zones", COUNT),
    UH_FIELD(info, async_spans, "async_spans", "async spans", COUNT_IF_ANY),
    UH_FIELD(info, frames, "frames", "frames", COUNT),
    UH_FIELD(info, memory_events, "memory_events", "memory events", COUNT_IF_ANY),
    UH_FIELD(info, duration_ns, "duration_ns", "duration", DURATION),
    UH_FIELD(info, complete, "complete", "complete", FLAG),
    UH_FIELD(info, verified, "verified", "checksums verified", FLAG),
    UH_FIELD(info, lost_events, "lost_events", "lost events", COUNT),
    UH_FIELD(info, anomalies, "anomalies", "anomalies", COUNT),
    UH_FIELD(info, unseen_begins, "unseen_begins", "beginnings not seen", COUNT_IF_ANY),
    UH_FIELD(info, paused_ns, "paused_ns", "paused for", DURATION),
    UH_FIELD(info, not_imported, "not_imported", "events not imported", COUNT_IF_ANY),
    UH_FIELD(info, wait_ns, "profiler_wait_ns", "waited for the profiler", DURATION),
    UH_FIELD(info, signal, "signal", nullptr, NUMBER),
    UH_FIELD(info, death, nullptr, "program killed by", TEXT),
    UH_FIELD(info, started, "started", "started", TEXT),
    UH_FIELD(info, wall_ns, "start_wall_ns", nullptr, NUMBER),
    UH_FIELD(info, monotonic_ns, "start_monotonic_ns", "monotonic start", TIME),
    UH_FIELD(info, host, "host", "host", TEXT),
    UH_FIELD(info, source, "source", "source", TEXT),
    UH_FIELD(info, size, "size_bytes", "file size", BYTES),
    UH_NESTED(info, labels, "labels", "", ROWS, label_fields),
    UH_NESTED(info, processes, "processes", "", ROWS, process_fields),
    UH_NESTED(info, tracks, "tracks", "", ROWS, track_fields),
    UH_NESTED(info, heaps, "heaps", "", ROWS, heap_fields),
    UH_NESTED(info, counters, "counters", "", ROWS, counter_fields),
    UH_NESTED(info, categories, "categories", "", ROWS, uh_category_fields),
    UH_NESTED(info, settings, "settings", "", ROWS, uh_setting_fields),
    UH_NESTED(info, open_zones, "open_zones", "", ROWS, open_fields),
    UH_NESTED(info, gaps, "gaps", "", ROWS, gap_fields),
    UH_NESTED(info, dropped_sites, "dropped_sites", "", ROWS, dropped_fields),
    UH_NESTED(info, unseen_begin_sites, "unseen_begin_sites", "", ROWS, unseen_fields),
    UH_NESTED(info, anomaly_sites, "anomaly_sites", "", ROWS, anomaly_fields),
    {0},
};

static const char *unless_empty(const char *text)
{
    return *text ? text : nullptr;
}

static GArray *list_processes(const uh_trace *trace)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(process_row));
    for (guint id = 1; id < trace->processes->len; id++) {
        const uh_process *process = uh_process_at(trace, id);
        process_row row = {UH_ABSENT, process->os_id, unless_empty(process->name),
                           unless_empty(process->build_id), unless_empty(process->clock)};
        gint64 pid;
        if (g_ascii_string_to_signed(process->os_id, 10, 0, INT64_MAX, &pid, nullptr))
            row.pid = pid;
        g_array_append_val(rows, row);
    }
    return rows;
}

/* A recorded process is named by the whole path of its executable, on Linux or on Windows. */
static const char *short_name(const uh_process *process)
{
    const char *name = process->name;
    const char *slash = *name == '/' ? strrchr(name, '/') : nullptr;
    if (*name && (g_str_has_prefix(name + 1, ":\\") || g_str_has_prefix(name, "\\\\")))
        slash = strrchr(name, '\\');
    return unless_empty(slash ? slash + 1 : name);
}

/* A lane's zones count toward its owner, which always comes before it. */
static GArray *list_tracks(const uh_trace *trace, info *totals)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(track_row));
    g_autofree guint *row_of = g_new0(guint, trace->tracks->len);
    for (guint id = 1; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        row_of[id] = track->owner == id ? rows->len : row_of[track->owner];
        if (track->owner == id) {
            const uh_process *process = uh_process_at(trace, track->process);
            track_row row = {
                .name = track->name,
                .number = id,
                .kind = uh_track_kind_names[track->kind],
                .pid = process->os_id,
                .process_name = short_name(process),
                .tid = track->os_id,
            };
            g_array_append_val(rows, row);
        }
        track_row *row = &g_array_index(rows, track_row, row_of[id]);
        int64_t *total = track->kind == UH_TRACK_ASYNC ? &totals->async_spans : &totals->zones;
        for (const uh_block *b = track->blocks; b < track->blocks + track->block_count; b++) {
            if (g_hash_table_contains(trace->damaged, b))
                continue;
            row->zones += b->zones;
            row->frames += b->frames;
            *total += b->zones;
            totals->frames += b->frames;
        }
    }
    return rows;
}

static GArray *list_heaps(const uh_trace *trace, info *totals)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(heap_row));
    for (guint id = 1; id < trace->heaps->len; id++) {
        const uh_heap *heap = uh_heap_at(trace, id);
        heap_row row = {heap->name, uh_process_at(trace, heap->process)->os_id,
                        heap->sampling.sample_bytes > 0 ? heap->sampling.sample_bytes
                                                        : (double)NAN};
        g_array_append_val(rows, row);
    }
    for (guint i = 0; i < trace->contents.memory->len; i++) {
        const uh_block *block = &g_array_index(trace->contents.memory, uh_block, i);
        if (!g_hash_table_contains(trace->damaged, block))
            totals->memory_events += block->zones;
    }
    return rows;
}

static GArray *list_counters(const uh_trace *trace)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uh_source_site));
    g_autoptr(GHashTable) names = g_hash_table_new(nullptr, nullptr);
    for (guint id = 1; id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        if (site->kind == UH_SITE_COUNTER && g_hash_table_add(names, (gpointer)site->name))
            g_array_append_val(rows, *site);
    }
    return rows;
}

static GArray *list_open_zones(uh_trace *trace, uh_report *report)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(open_row));
    uh_scanner scanner = {};
    for (guint id = 1; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        const uh_block *last =
            track->block_count ? &track->blocks[track->block_count - 1] : nullptr;
        if (!last || !uh_scanner_walk(&scanner, trace, last))
            continue;
        for (size_t i = 0; i < scanner.walk.zone_count; i++) {
            const uh_zone *zone = &scanner.walk.zones[i];
            if (!(zone->flags & UH_ZONE_UNFINISHED) || zone->end_ns < last->end_ns)
                continue;
            const uh_source_site *site = uh_site_at(trace, zone->site);
            open_row row = {
                .track = uh_track_at(trace, track->owner)->name,
                .name = site->name,
                .depth = zone->depth,
                .start_ns = zone->start_ns,
                .duration_ns = zone->end_ns - zone->start_ns,
                .place = uh_place_of(report, site),
            };
            g_array_append_val(rows, row);
        }
    }
    uh_scanner_free(&scanner);
    return rows;
}

static GArray *list_gaps(const uh_trace *trace, info *totals)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(gap_row));
    totals->paused_ns = UH_ABSENT;
    for (guint i = 0; i < trace->gaps->len; i++) {
        uh_gap gap = g_array_index(trace->gaps, uh_gap, i);
        gap_row row = {gap.track ? uh_track_at(trace, (size_t)gap.track)->name : nullptr, gap,
                       uh_gap_reason_text((uh_gap_reason)gap.reason), gap.reason == UH_GAP_PAUSED};
        g_array_append_val(rows, row);
        totals->lost_events = uh_add_amounts(totals->lost_events, gap.events);
        if (row.paused)
            totals->paused_ns =
                uh_add_amounts(uh_max(totals->paused_ns, 0), uh_max(gap.end_ns - gap.begin_ns, 0));
    }
    return rows;
}

/* Those of one kind or, for UH_TALLY_KINDS, all that are anomalies. The largest come first. */
static uh_rows list_tallies(const uh_trace *trace, uh_tally_kind kind, uh_report *report)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(tally_row));
    for (guint i = 0; i < trace->tallies->len; i++) {
        const uh_tally *tally = &g_array_index(trace->tallies, uh_tally, i);
        const uh_source_site *site = uh_site_at(trace, (size_t)tally->site);
        tally_row row = {tally->amount, uh_anomaly_text((uh_tally_kind)tally->kind),
                         tally->site ? site->name : nullptr, uh_place_of(report, site)};
        if (kind == UH_TALLY_KINDS ? row.what != nullptr : tally->kind == kind)
            g_array_append_val(rows, row);
    }
    uh_sort_descending(rows, offsetof(tally_row, count));
    return uh_report_rows(report, rows);
}

static void describe_origin(const uh_trace *trace, info *result, uh_report *report)
{
    result->started = uh_wall_time_text(report, trace, 0);
    result->wall_ns = trace->wall_ns ? trace->wall_ns : UH_ABSENT;
    result->monotonic_ns = trace->monotonic_ns;
    result->host = unless_empty(trace->host);
    result->source = unless_empty(trace->source);
    result->size = trace->is_temporary ? UH_ABSENT : (int64_t)trace->size;
    result->signal = trace->signal ? trace->signal : UH_ABSENT;
    if (trace->signal)
        result->death = uh_report_text(report, "signal %d (%s)", (int)trace->signal,
                                       g_strsignal((int)trace->signal));
}

static const void *answer(const uh_question *question, GError **error [[maybe_unused]])
{
    uh_trace *trace = question->trace;
    uh_report *report = question->report;
    info *result = uh_report_alloc(report, sizeof *result);

    /* Whatever reads blocks comes first, so that the rest knows of their damage. */
    result->verified = question->request->verify || trace->size <= ALWAYS_VERIFIED;
    if (result->verified)
        uh_verify(trace);
    result->open_zones = uh_report_rows(report, list_open_zones(trace, report));

    result->duration_ns = trace->duration_ns;
    result->complete = uh_trace_complete(trace);
    result->anomalies = uh_anomaly_total(trace);
    result->unseen_begins = uh_tally_total(trace, UH_TALLY_UNSEEN_BEGIN);
    result->not_imported = uh_tally_total(trace, UH_TALLY_NOT_IMPORTED);
    int64_t wait_ns = uh_tally_total(trace, UH_TALLY_WAIT);
    result->wait_ns = wait_ns ? wait_ns : UH_ABSENT;
    describe_origin(trace, result, report);
    result->labels = uh_report_rows(report, g_array_copy(trace->labels));
    result->processes = uh_report_rows(report, list_processes(trace));
    result->tracks = uh_report_rows(report, list_tracks(trace, result));
    result->heaps = uh_report_rows(report, list_heaps(trace, result));
    result->counters = uh_report_rows(report, list_counters(trace));
    result->gaps = uh_report_rows(report, list_gaps(trace, result));
    result->categories = uh_list_categories(trace, report);
    result->settings = uh_list_settings(trace, report);
    result->dropped_sites = list_tallies(trace, UH_TALLY_DROPPED, report);
    result->unseen_begin_sites = list_tallies(trace, UH_TALLY_UNSEEN_BEGIN, report);
    result->anomaly_sites = list_tallies(trace, UH_TALLY_KINDS, report);
    return result;
}

static const uh_parameter verify = {"verify", nullptr,
                                    "Verify the checksums of a file over 128 MiB too",
                                    UH_PARAMETER_FLAG, offsetof(uh_request, verify)};

const uh_query uh_query_info = {
    .name = "info",
    .summary = "Show what a trace holds, where it came from, and what is missing",
    .parameters =
        (const uh_parameter *const[]){&verify, &uh_parameter_table, &uh_parameter_top, nullptr},
    .fields = fields,
    .answer = answer,
};
