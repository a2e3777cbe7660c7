/* The `timeline` query: rows of spans by track and depth, as many as a width in pixels can show. */
#include "query/caveats.h"
#include "query/query.h"
#include "query/rank.h"
#include "query/search/conditions.h"
#include "query/timeline/timeline_sketch.h"
#include "query/units.h"
#include "reader/scan.h"

enum {
    MOST_SPANS = 1 << 20,
    LIKELY_ROWS = 4, /* that are full, on a busy track */
    STRIP_WIDTH = 48,
};

typedef struct span {
    uh_sketch_span drawn;
    const char *name;
    const char *kind;
    bool unfinished;
    bool clipped;
    const char *match;
} span;

typedef struct row {
    const char *track;
    const char *track_id;
    int64_t number; /* the track's id in the file, as names and the OS's ids may repeat */
    int64_t lane;
    int64_t depth;
    int64_t zones;
    int64_t matches; /* spans that do, or that may */
    int64_t doubts;
    int64_t longest_ns;
    const char *longest;
    const char *strip;
    uh_rows spans;

    /* For making the spans. */
    const uh_trace *trace;
    const uh_sketch_span *drawn;
    span made;
} row;

typedef struct gap {
    const char *track;
    int64_t number;
    uh_gap lost;
    const char *reason;
} gap;

typedef struct timeline {
    uh_window window;
    int64_t cell_ns;
    int64_t depths;
    uh_rows rows;
    uh_rows gaps;
} timeline;

static const uh_field span_fields[] = {
    UH_FIELD(span, drawn.start_ns, "start_ns", nullptr, TIME),
    UH_FIELD(span, drawn.end_ns, "end_ns", nullptr, TIME),
    UH_FIELD(span, drawn.count, "count", nullptr, COUNT),
    UH_FIELD(span, drawn.busy_ns, "busy_ns", nullptr, DURATION),
    UH_FIELD(span, name, "name", nullptr, TEXT),
    UH_FIELD(span, kind, "kind", nullptr, TEXT),
    UH_FIELD(span, drawn.longest_start_ns, "longest_start_ns", nullptr, TIME),
    UH_FIELD(span, drawn.longest_ns, "longest_ns", nullptr, DURATION),
    UH_FIELD(span, unfinished, "unfinished", nullptr, FLAG),
    UH_FIELD(span, clipped, "clipped", nullptr, FLAG),
    UH_FIELD(span, match, "match", nullptr, TEXT),
    {0},
};

static const uh_field row_fields[] = {
    UH_FIELD(row, track, "track", "track", TEXT),
    UH_FIELD(row, track_id, "track_id", nullptr, TEXT),
    UH_FIELD(row, number, "track_number", nullptr, NUMBER),
    UH_FIELD(row, lane, "lane", "lane", COUNT_IF_ANY),
    UH_FIELD(row, depth, "depth", "depth", NUMBER),
    UH_FIELD(row, zones, nullptr, "zones", COUNT),
    UH_FIELD(row, matches, nullptr, "spans that\nmatch", COUNT_IF_ANY),
    UH_FIELD(row, doubts, nullptr, "that\nmay", COUNT_IF_ANY),
    UH_FIELD(row, strip, nullptr, "busy", TEXT),
    UH_FIELD(row, longest_ns, nullptr, "longest", DURATION),
    UH_FIELD(row, longest, nullptr, "", TEXT),
    UH_NESTED(row, spans, "spans", nullptr, ALL_ROWS, span_fields),
    {0},
};

static const uh_field gap_fields[] = {
    UH_FIELD(gap, track, "track", nullptr, TEXT),
    UH_FIELD(gap, number, "track_number", nullptr, NUMBER),
    UH_FIELD(gap, lost.begin_ns, "from_ns", nullptr, TIME),
    UH_FIELD(gap, lost.end_ns, "to_ns", nullptr, TIME),
    UH_FIELD(gap, reason, "reason", nullptr, TEXT),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(timeline, window.from_ns, "from_ns", nullptr, TIME),
    UH_FIELD(timeline, window.to_ns, "to_ns", nullptr, TIME),
    UH_FIELD(timeline, cell_ns, "cell_ns", nullptr, DURATION),
    UH_FIELD(timeline, depths, "depths", nullptr, COUNT),
    UH_NESTED(timeline, rows, "rows", "", ROWS, row_fields),
    UH_NESTED(timeline, gaps, "gaps", nullptr, ALL_ROWS, gap_fields),
    {0},
};

/* A sketch for each track, by id. */
typedef struct sketches {
    uh_sketch *of;
    size_t count;
} sketches;

static void free_sketches(gpointer data)
{
    sketches *all = data;
    for (size_t id = 0; id < all->count; id++)
        uh_sketch_clear(&all->of[id]);
    g_free(all->of);
    g_free(all);
}

/* From the index alone, so that a request for very many tracks need not be tried and given up. */
static uint64_t likely_spans(const uh_question *question, uh_window window, unsigned scale)
{
    uint64_t cells = ((uint64_t)(window.to_ns - window.from_ns) >> scale) + 1;
    uint64_t spans = 0;
    for (guint id = 0; id < question->trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(question->trace, id);
        const uh_block *block = uh_block_reaching(track, window.from_ns);
        const uh_block *end = question->tracks[id] ? track->blocks + track->block_count : block;
        uint64_t zones = 0;
        for (; block < end && block->begin_ns < window.to_ns && zones < cells * LIKELY_ROWS;
             block++)
            zones += block->zones;
        spans += MIN(zones, cells * LIKELY_ROWS);
    }
    return spans;
}

/* Draws at a scale, or at the first coarser one that keeps the answer within its limit. */
static const uh_sketch *draw(const uh_question *question, uh_window window, const bool *matches,
                             unsigned scale)
{
    const uh_request *request = question->request;
    const uh_timeline_scope scope = {window, question->tracks, matches, MOST_SPANS};
    sketches *all = uh_report_keep(question->report, g_new(sketches, 1), free_sketches);
    all->count = question->trace->tracks->len;
    all->of = g_new(uh_sketch, all->count);
    uh_sketch blank = {
        .first_depth = (size_t)CLAMP(request->first_depth, 0, UH_MAX_DEPTH),
        .most_rows =
            request->depth < 0 ? UH_SKETCHED_DEPTHS : (size_t)MIN(request->depth, UH_MAX_DEPTH),
    };
    /* By default, stop where the file's sketches do. */
    if (request->depth < 0 && blank.first_depth < UH_SKETCHED_DEPTHS)
        blank.most_rows -= blank.first_depth;

    for (blank.scale = scale;; blank.scale++) {
        for (size_t id = 0; id < all->count; id++)
            all->of[id] = blank;
        bool is_coarsest =
            blank.scale == UH_MAX_SCALE - 1 || (window.to_ns - window.from_ns) >> blank.scale == 0;
        if ((is_coarsest || likely_spans(question, window, blank.scale) <= MOST_SPANS) &&
            uh_sketch_tracks(question->trace, &scope, all->of))
            return all->of;
        if (is_coarsest)
            return nullptr;
    }
}

static const char *match_of(const uh_sketch_span *drawn)
{
    if (drawn->flags & UH_SPAN_MATCHES)
        return "yes";
    return drawn->flags & UH_SPAN_MAY_MATCH ? "maybe" : nullptr;
}

static const void *make_span(void *context, size_t index)
{
    static const char *const kinds[UH_SITE_KINDS] = {
        [UH_SITE_FRAME] = "frame", [UH_SITE_PROFILER] = "profiler", [UH_SITE_SWITCH] = "switch"};
    row *r = context;
    const uh_sketch_span *drawn = &r->drawn[index];
    const uh_source_site *site = uh_site_at(r->trace, drawn->site);
    r->made = (span){*drawn,
                     site->name,
                     kinds[site->kind] ? kinds[site->kind] : "zone",
                     drawn->flags & UH_ZONE_UNFINISHED,
                     drawn->flags & UH_ZONE_CLIPPED,
                     match_of(drawn)};
    return &r->made;
}

/* A row in a few characters, each as tall as its time is busy. */
static const char *make_strip(uh_report *report, const uh_sketch_row *drawn, uh_window window)
{
    static const char *const marks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double busy[STRIP_WIDTH] = {};
    double per_ns = STRIP_WIDTH / (double)(window.to_ns - window.from_ns);
    for (const uh_sketch_span *s = drawn->spans; s < drawn->spans + drawn->count; s++) {
        double from = (double)(s->start_ns - window.from_ns) * per_ns;
        double to = (double)(s->end_ns - window.from_ns) * per_ns;
        double density = (double)s->busy_ns / (double)uh_max(s->end_ns - s->start_ns, 1);
        for (int i = MAX((int)from, 0); i < STRIP_WIDTH && (i < to || i <= from); i++)
            busy[i] += MAX(density * (MIN(to, i + 1) - MAX(from, i)), DBL_MIN);
    }
    g_autoptr(GString) strip = g_string_new(nullptr);
    for (int i = 0; i < STRIP_WIDTH; i++)
        g_string_append(strip, marks[busy[i] > 0 ? (int)CLAMP(busy[i] * 8 + 0.5, 1, 8) : 0]);
    return uh_report_text(report, "%s", strip->str);
}

static void add_rows(const uh_question *question, uh_window window, row blank,
                     const uh_sketch *sketch, GArray *rows)
{
    for (size_t index = 0; index < sketch->row_count; index++) {
        const uh_sketch_row *drawn = &sketch->rows[index];
        if (drawn->count == 0)
            continue;
        uh_sketch_span all = drawn->spans[0];
        for (size_t i = 1; i < drawn->count; i++)
            uh_join_spans(&all, &drawn->spans[i]);

        row r = blank;
        for (size_t i = 0; i < drawn->count; i++) {
            uint32_t flags = drawn->spans[i].flags;
            r.matches += (flags & UH_SPAN_MATCHES) != 0;
            r.doubts += (flags & UH_SPAN_MAY_MATCH) && !(flags & UH_SPAN_MATCHES);
        }
        r.depth = (int64_t)(sketch->first_depth + index);
        r.zones = (int64_t)all.count;
        r.longest_ns = all.longest_ns;
        r.longest = uh_site_at(question->trace, all.site)->name;
        r.strip = make_strip(question->report, drawn, window);
        r.spans = (uh_rows){.count = drawn->count, .make = make_span};
        r.drawn = drawn->spans;
        g_array_append_val(rows, r);
    }
}

/* Each track's rows are followed by those of its lanes, which have later ids. */
static GArray *list_rows(const uh_question *question, const uh_sketch *drawn, timeline *result)
{
    const uh_trace *trace = question->trace;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(row));
    g_autofree int64_t *lanes = g_new0(int64_t, trace->tracks->len);
    for (guint id = 0; id < trace->tracks->len; id++) {
        uint32_t owner = uh_track_at(trace, id)->owner;
        const uh_track *track = uh_track_at(trace, owner);
        row blank = {track->name, track->os_id, .number = owner, .lane = lanes[owner]++,
                     .trace = trace};
        add_rows(question, result->window, blank, &drawn[id], rows);
        result->depths = uh_max(result->depths, (int64_t)drawn[id].depths);
    }
    uh_sort_ascending(rows, offsetof(row, number));
    for (guint i = 0; i < rows->len; i++)
        g_array_index(rows, row, i).spans.context = &g_array_index(rows, row, i);
    return rows;
}

/* A track's gaps that are less than a cell apart are joined. */
static GArray *list_gaps(const uh_question *question, const timeline *result)
{
    const uh_trace *trace = question->trace;
    uh_window window = result->window;
    g_autoptr(GArray) all = g_array_copy(trace->gaps);
    uh_sort_ascending(all, offsetof(uh_gap, begin_ns));
    uh_sort_ascending(all, offsetof(uh_gap, track));

    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(gap));
    for (guint i = 0; i < all->len; i++) {
        uh_gap lost = g_array_index(all, uh_gap, i);
        if ((lost.track && !question->tracks[lost.track]) ||
            !uh_overlaps(window, lost.begin_ns, lost.end_ns))
            continue;
        lost.begin_ns = uh_max(lost.begin_ns, window.from_ns);
        lost.end_ns = uh_min(lost.end_ns, window.to_ns);
        uh_gap *last = gaps->len ? &g_array_index(gaps, gap, gaps->len - 1).lost : nullptr;
        if (last && last->track == lost.track && lost.begin_ns - last->end_ns < result->cell_ns) {
            last->end_ns = uh_max(last->end_ns, lost.end_ns);
            continue;
        }
        uint32_t owner = uh_track_at(trace, (size_t)lost.track)->owner;
        gap next = {owner ? uh_track_at(trace, owner)->name : nullptr, owner ? owner : UH_ABSENT,
                    lost, uh_gap_reason_text((uh_gap_reason)lost.reason)};
        g_array_append_val(gaps, next);
    }
    return gaps;
}

static void describe(const uh_question *question, const timeline *result, const uh_sketch *drawn,
                     unsigned wanted_scale)
{
    uh_report *report = question->report;
    report->headline =
        uh_report_text(report, "From %s to %s", uh_show_time(result->window.from_ns).text,
                       uh_show_time(result->window.to_ns).text);
    if (drawn->scale > wanted_scale)
        uh_report_warn(report,
                       "cells of %s are wider than a pixel, to keep to %s spans; ask for less "
                       "with --thread or --depth",
                       uh_show_duration(result->cell_ns).text, uh_show_count(MOST_SPANS).text);
    size_t end_depth = drawn->first_depth + drawn->most_rows;
    if (question->request->depth < 0 && (size_t)result->depths > end_depth)
        uh_report_warn(report, "zones go down to depth %s; --first-depth %zu shows the next rows",
                       uh_show_count(result->depths - 1).text, end_depth);
}

/* Says by site whether its name matches. The caller frees it. */
static bool *match_sites(const uh_trace *trace, const char *regex, GError **error)
{
    g_autoptr(GRegex) pattern = uh_pattern_new("match", regex, error);
    bool *matches = pattern ? g_new(bool, trace->sites->len) : nullptr;
    for (guint id = 0; matches && id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        matches[id] =
            site->kind != UH_SITE_COUNTER && uh_pattern_matches(pattern, uh_text(site->name));
    }
    return matches;
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    int64_t width = uh_request_width(request, error);
    if (!width)
        return nullptr;
    g_autofree bool *matches =
        request->match ? match_sites(question->trace, request->match, error) : nullptr;
    if (request->match && !matches)
        return nullptr;

    timeline *result = uh_report_alloc(question->report, sizeof *result);
    result->window = uh_request_extent(request, question->trace);
    int64_t pixel_ns = (result->window.to_ns - result->window.from_ns) / width;
    unsigned scale = 0;
    while (scale + 1 < UH_MAX_SCALE && pixel_ns >> (scale + 1) > 0)
        scale++;
    const uh_sketch *drawn = draw(question, result->window, matches, scale);
    if (!drawn) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "that is too many rows; ask for fewer with --thread or --depth");
        return nullptr;
    }

    result->cell_ns = (int64_t)1 << drawn->scale;
    result->rows = uh_report_rows(question->report, list_rows(question, drawn, result));
    result->gaps = uh_report_rows(question->report, list_gaps(question, result));
    describe(question, result, drawn, scale);
    return result;
}

static const uh_parameter depth = {"depth", "N", "Take this many depths; 64 by default",
                                   UH_PARAMETER_COUNT, offsetof(uh_request, depth)};
static const uh_parameter first_depth = {"first-depth", "N", "Start at this depth; roots are at 0",
                                         UH_PARAMETER_COUNT, offsetof(uh_request, first_depth)};
static const uh_parameter match = {"match", "REGEX",
                                   "Say which spans hold a zone whose name has a match",
                                   UH_PARAMETER_TEXT, offsetof(uh_request, match)};

const uh_query uh_query_timeline = {
    .name = "timeline",
    .summary = "Show each track's zones over time, in as much detail as a width in pixels allows",
    .parameters =
        (const uh_parameter *const[]){&uh_parameter_from, &uh_parameter_to, &uh_parameter_thread,
                                      &uh_parameter_track, &uh_parameter_gpu, &uh_parameter_async,
                                      &uh_parameter_width, &depth, &first_depth, &match,
                                      &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "rows",
    .zones_only = true,
    .answer = answer,
};
