/* The `timeline` query: a timeline with each span spelled out, and each row in brief for text. */
#include "query/timeline/timeline_rows.h"

enum {
    STRIP_WIDTH = 48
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
    uh_timeline_row drawn;
    int64_t zones;
    int64_t matches; /* spans that do, or that may */
    int64_t doubts;
    int64_t longest_ns;
    const char *longest;
    const char *strip;
    uh_rows spans;

    /* For making the spans. */
    const uh_trace *trace;
    span made;
} row;

typedef struct timeline {
    uh_timeline drawn;
    uh_rows rows;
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
    UH_FIELD(row, drawn.track, "track", "track", TEXT),
    UH_FIELD(row, drawn.track_id, "track_id", nullptr, TEXT),
    UH_FIELD(row, drawn.number, "track_number", nullptr, NUMBER),
    UH_FIELD(row, drawn.lane, "lane", "lane", COUNT_IF_ANY),
    UH_FIELD(row, drawn.depth, "depth", "depth", NUMBER),
    UH_FIELD(row, zones, nullptr, "zones", COUNT),
    UH_FIELD(row, matches, nullptr, "spans that\nmatch", COUNT_IF_ANY),
    UH_FIELD(row, doubts, nullptr, "that\nmay", COUNT_IF_ANY),
    UH_FIELD(row, strip, nullptr, "busy", TEXT),
    UH_FIELD(row, longest_ns, nullptr, "longest", DURATION),
    UH_FIELD(row, longest, nullptr, "", TEXT),
    UH_NESTED(row, spans, "spans", nullptr, ALL_ROWS, span_fields),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(timeline, drawn.window.from_ns, "from_ns", nullptr, TIME),
    UH_FIELD(timeline, drawn.window.to_ns, "to_ns", nullptr, TIME),
    UH_FIELD(timeline, drawn.cell_ns, "cell_ns", nullptr, DURATION),
    UH_FIELD(timeline, drawn.depths, "depths", nullptr, COUNT),
    UH_NESTED(timeline, rows, "rows", "", ROWS, row_fields),
    UH_NESTED(timeline, drawn.gaps, "gaps", nullptr, ALL_ROWS, uh_timeline_gap_fields),
    {0},
};

static const char *match_of(const uh_sketch_span *drawn)
{
    if (drawn->flags & UH_SPAN_MATCHES)
        return "yes";
    return drawn->flags & UH_SPAN_MAY_MATCH ? "maybe" : nullptr;
}

static const void *make_span(void *context, size_t index)
{
    row *r = context;
    const uh_sketch_span *drawn = &r->drawn.spans[index];
    const uh_source_site *site = uh_site_at(r->trace, drawn->site);
    r->made = (span){*drawn,
                     site->name,
                     uh_span_kind(site),
                     drawn->flags & UH_ZONE_UNFINISHED,
                     drawn->flags & UH_ZONE_CLIPPED,
                     match_of(drawn)};
    return &r->made;
}

/* A row in a few characters, each as tall as its time is busy. */
static const char *make_strip(uh_report *report, const uh_timeline_row *drawn, uh_window window)
{
    static const char *const marks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double busy[STRIP_WIDTH] = {};
    double per_ns = STRIP_WIDTH / (double)(window.to_ns - window.from_ns);
    for (const uh_sketch_span *s = drawn->spans; s < drawn->spans + drawn->span_count; s++) {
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

static row sum_up(const uh_question *question, const uh_timeline_row *drawn, uh_window window)
{
    row r = {*drawn, .trace = question->trace};
    uh_sketch_span all = drawn->spans[0];
    for (size_t i = 0; i < drawn->span_count; i++) {
        uint32_t flags = drawn->spans[i].flags;
        r.matches += (flags & UH_SPAN_MATCHES) != 0;
        r.doubts += (flags & UH_SPAN_MAY_MATCH) && !(flags & UH_SPAN_MATCHES);
        if (i > 0)
            uh_join_spans(&all, &drawn->spans[i]);
    }
    r.zones = (int64_t)all.count;
    r.longest_ns = all.longest_ns;
    r.longest = uh_site_at(question->trace, all.site)->name;
    r.strip = make_strip(question->report, drawn, window);
    return r;
}

static const void *answer(const uh_question *question, GError **error)
{
    timeline *result = uh_report_alloc(question->report, sizeof *result);
    if (!uh_timeline_draw(question, false, &result->drawn, error))
        return nullptr;
    size_t count = result->drawn.rows.count;
    row *rows = uh_report_alloc(question->report, count * sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        row *r = &rows[i];
        *r = sum_up(question, uh_row_at(&result->drawn.rows, i), result->drawn.window);
        r->spans = (uh_rows){.count = r->drawn.span_count, .make = make_span, .context = r};
    }
    result->rows = uh_rows_over(rows, count, sizeof *rows);
    return result;
}

const uh_query uh_query_timeline = {
    .name = "timeline",
    .summary = "Show each track's zones over time, in as much detail as a width in pixels allows",
    .parameters = uh_timeline_parameters,
    .fields = fields,
    .main_rows = "rows",
    .zones_only = true,
    .answer = answer,
};
