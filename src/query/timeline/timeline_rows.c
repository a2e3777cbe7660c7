#include "query/timeline/timeline_rows.h"

#include "query/caveats.h"
#include "query/rank.h"
#include "query/search/conditions.h"
#include "query/units.h"
#include "reader/scan.h"

enum {
    MOST_SPANS = 1 << 20,
    MANY_ZONES = 1 << 20, /* to read them takes about a frame of the screen */
    LIKELY_ROWS = 4,      /* that are full, on a busy track */
};

typedef struct gap {
    const char *track;
    int64_t number;
    uh_gap lost;
    const char *reason;
} gap;

const uh_field uh_timeline_gap_fields[] = {
    UH_FIELD(gap, track, "track", nullptr, TEXT),
    UH_FIELD(gap, number, "track_number", nullptr, NUMBER),
    UH_FIELD(gap, lost.begin_ns, "from_ns", nullptr, TIME),
    UH_FIELD(gap, lost.end_ns, "to_ns", nullptr, TIME),
    UH_FIELD(gap, reason, "reason", nullptr, TEXT),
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

/* The depths that are asked for, at the scale of a pixel. */
static uh_sketch blank_for(const uh_request *request, int64_t pixel_ns)
{
    uh_sketch blank = {
        .first_depth = (size_t)CLAMP(request->first_depth, 0, UH_MAX_DEPTH),
        .most_rows =
            request->depth < 0 ? UH_SKETCHED_DEPTHS : (size_t)MIN(request->depth, UH_MAX_DEPTH),
    };
    /* By default, stop where the file's sketches do. */
    if (request->depth < 0 && blank.first_depth < UH_SKETCHED_DEPTHS)
        blank.most_rows -= blank.first_depth;
    while (blank.scale + 1 < UH_MAX_SCALE && pixel_ns >> (blank.scale + 1) > 0)
        blank.scale++;
    return blank;
}

/* That is so just below the scale of the file's finest sketches. */
static bool is_much_quicker_coarser(uh_trace *trace, const uh_timeline_scope *scope,
                                    uh_sketch blank)
{
    uint64_t zones = uh_zones_to_read(trace, scope, &blank);
    return zones > MANY_ZONES && ++blank.scale < UH_MAX_SCALE &&
           uh_zones_to_read(trace, scope, &blank) < zones / 2;
}

/* Draws at the blank's scale, or at the first coarser one that keeps the answer within its limit.
 */
static const uh_sketch *draw(const uh_question *question, const uh_timeline_scope *scope,
                             uh_sketch blank)
{
    const uh_window window = scope->window;
    sketches *all = uh_report_keep(question->report, g_new(sketches, 1), free_sketches);
    all->count = question->trace->tracks->len;
    all->of = g_new(uh_sketch, all->count);
    for (;; blank.scale++) {
        for (size_t id = 0; id < all->count; id++)
            all->of[id] = blank;
        bool is_coarsest =
            blank.scale == UH_MAX_SCALE - 1 || (window.to_ns - window.from_ns) >> blank.scale == 0;
        if ((is_coarsest || likely_spans(question, window, blank.scale) <= MOST_SPANS) &&
            uh_sketch_tracks(question->trace, scope, all->of))
            return all->of;
        if (is_coarsest)
            return nullptr;
    }
}

static void add_rows(uh_timeline_row row, const uh_sketch *sketch, GArray *rows)
{
    for (size_t index = 0; index < sketch->row_count; index++) {
        row.depth = (int64_t)(sketch->first_depth + index);
        row.spans = sketch->rows[index].spans;
        row.span_count = sketch->rows[index].count;
        if (row.span_count > 0)
            g_array_append_val(rows, row);
    }
}

/* Each track's rows are followed by those of its lanes, which have later ids. */
static GArray *list_rows(const uh_question *question, const uh_sketch *drawn, uh_timeline *result)
{
    const uh_trace *trace = question->trace;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uh_timeline_row));
    g_autofree int64_t *lanes = g_new0(int64_t, trace->tracks->len);
    for (guint id = 0; id < trace->tracks->len; id++) {
        uint32_t owner = uh_track_at(trace, id)->owner;
        const uh_track *track = uh_track_at(trace, owner);
        add_rows((uh_timeline_row){track->name, track->os_id, owner, .lane = lanes[owner]++},
                 &drawn[id], rows);
        result->depths = uh_max(result->depths, (int64_t)drawn[id].depths);
    }
    uh_sort_ascending(rows, offsetof(uh_timeline_row, number));
    return rows;
}

/* A track's gaps that are less than a cell apart are joined. */
static GArray *list_gaps(const uh_question *question, const uh_timeline *result)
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

static void describe(const uh_question *question, const uh_timeline *result, const uh_sketch *drawn,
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

bool uh_timeline_draw(const uh_question *question, bool hurry, uh_timeline *result, GError **error)
{
    const uh_request *request = question->request;
    int64_t width = uh_request_width(request, error);
    if (!width)
        return false;
    g_autofree bool *matches =
        request->match ? match_sites(question->trace, request->match, error) : nullptr;
    if (request->match && !matches)
        return false;

    result->window = uh_request_extent(request, question->trace);
    int64_t pixel_ns = (result->window.to_ns - result->window.from_ns) / width;
    const uh_timeline_scope scope = {result->window, question->tracks, matches, MOST_SPANS};
    uh_sketch blank = blank_for(request, pixel_ns);
    blank.scale += hurry && is_much_quicker_coarser(question->trace, &scope, blank);
    const uh_sketch *drawn = draw(question, &scope, blank);
    if (!drawn) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "that is too many rows; ask for fewer with --thread or --depth");
        return false;
    }

    result->cell_ns = (int64_t)1 << drawn->scale;
    result->rows = uh_report_rows(question->report, list_rows(question, drawn, result));
    result->gaps = uh_report_rows(question->report, list_gaps(question, result));
    describe(question, result, drawn, blank.scale);
    return true;
}

static const uh_parameter depth = {"depth", "N", "Take this many depths; 64 by default",
                                   UH_PARAMETER_COUNT, offsetof(uh_request, depth)};
static const uh_parameter first_depth = {"first-depth", "N", "Start at this depth; roots are at 0",
                                         UH_PARAMETER_COUNT, offsetof(uh_request, first_depth)};
static const uh_parameter match = {"match", "REGEX",
                                   "Say which spans hold a zone whose name has a match",
                                   UH_PARAMETER_TEXT, offsetof(uh_request, match)};

const uh_parameter *const uh_timeline_parameters[] = {&uh_parameter_from,   &uh_parameter_to,
                                                      &uh_parameter_thread, &uh_parameter_track,
                                                      &uh_parameter_gpu,    &uh_parameter_async,
                                                      &uh_parameter_width,  &depth,
                                                      &first_depth,         &match,
                                                      &uh_parameter_top,    nullptr};

const char *uh_span_kind(const uh_source_site *site)
{
    static const char *const kinds[UH_SITE_KINDS] = {
        [UH_SITE_FRAME] = "frame", [UH_SITE_PROFILER] = "profiler", [UH_SITE_SWITCH] = "switch"};
    return kinds[site->kind] ? kinds[site->kind] : "zone";
}
