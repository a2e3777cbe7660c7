/* The `sheet` query: a timeline with each row's spans packed into a text. That is an eighth of the
 * size, and a browser takes it in without making an object for each span. */
#include "query/timeline/timeline_rows.h"

enum {
    MOST_NUMBERS = 7, /* of a span */

    /* The low bits of its first number. */
    SEVERAL = 1,
    UNFINISHED = 2,
    CLIPPED = 4,
    MATCHES = 8,
    MAY_MATCH = 16,
    FLAG_BITS = 5,
};

typedef struct site {
    const char *name;
    const char *kind;
} site;

typedef struct row {
    uh_timeline_row drawn;
    int64_t count;
    char *spans;
} row;

typedef struct sheet {
    uh_timeline drawn;
    uh_rows sites;
    uh_rows rows;
} sheet;

static const uh_field site_fields[] = {
    UH_FIELD(site, name, "name", nullptr, TEXT),
    UH_FIELD(site, kind, "kind", nullptr, TEXT),
    {},
};

static const uh_field row_fields[] = {
    UH_FIELD(row, drawn.number, "track_number", "track", NUMBER),
    UH_FIELD(row, drawn.lane, "lane", "lane", COUNT_IF_ANY),
    UH_FIELD(row, drawn.depth, "depth", "depth", NUMBER),
    UH_FIELD(row, count, "count", "spans", COUNT),
    UH_FIELD(row, spans, "spans", nullptr, TEXT),
    {},
};

static const uh_field fields[] = {
    UH_FIELD(sheet, drawn.window.from_ns, "from_ns", nullptr, TIME),
    UH_FIELD(sheet, drawn.window.to_ns, "to_ns", nullptr, TIME),
    UH_FIELD(sheet, drawn.cell_ns, "cell_ns", nullptr, DURATION),
    UH_FIELD(sheet, drawn.depths, "depths", nullptr, COUNT),
    UH_NESTED(sheet, sites, "sites", nullptr, ALL_ROWS, site_fields),
    UH_NESTED(sheet, rows, "rows", "", ROWS, row_fields),
    UH_NESTED(sheet, drawn.gaps, "gaps", nullptr, ALL_ROWS, uh_timeline_gap_fields),
    {},
};

/* The sites that the spans so far have named. */
typedef struct legend {
    const uh_trace *trace;
    GArray *sites;
    uint32_t *places; /* by id: 1 more than the index in `sites`, or 0 */
} legend;

static uint32_t index_of(legend *self, uint32_t id)
{
    if (self->places[id] == 0) {
        const uh_source_site *source = uh_site_at(self->trace, id);
        g_array_append_vals(self->sites, &(site){source->name, uh_span_kind(source)}, 1);
        self->places[id] = self->sites->len;
    }
    return self->places[id] - 1;
}

static int64_t flags_of(const uh_sketch_span *span)
{
    return (span->count > 1 ? SEVERAL : 0) | (span->flags & UH_ZONE_UNFINISHED ? UNFINISHED : 0) |
           (span->flags & UH_ZONE_CLIPPED ? CLIPPED : 0) |
           (span->flags & UH_SPAN_MATCHES ? MATCHES : 0) |
           (span->flags & UH_SPAN_MAY_MATCH ? MAY_MATCH : 0);
}

/* The caller frees the text. */
static char *pack(const uh_timeline_row *drawn, legend *named)
{
    g_autofree uint8_t *bytes = g_malloc_n(drawn->span_count, (size_t)MOST_NUMBERS * UH_VARINT_MAX);
    uint8_t *at = bytes;
    for (size_t i = 0; i < drawn->span_count; i++) {
        const uh_sketch_span *span = &drawn->spans[i];
        at =
            uh_store_signed(at, (int64_t)index_of(named, span->site) << FLAG_BITS | flags_of(span));
        at = uh_store_signed(at, span->start_ns - (i > 0 ? span[-1].end_ns : 0));
        at = uh_store_signed(at, span->end_ns - span->start_ns);
        if (span->count > 1) {
            at = uh_store_signed(at, (int64_t)span->count);
            at = uh_store_signed(at, (int64_t)span->busy_ns);
            at = uh_store_signed(at, span->longest_start_ns - span->start_ns);
            at = uh_store_signed(at, span->longest_ns);
        }
    }
    return g_base64_encode(bytes, (gsize)(at - bytes));
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_report *report = question->report;
    sheet *result = uh_report_alloc(report, sizeof *result);
    if (!uh_timeline_draw(question, true, &result->drawn, error))
        return nullptr;

    g_autofree uint32_t *places = g_new0(uint32_t, question->trace->sites->len);
    legend named = {question->trace, g_array_new(FALSE, FALSE, sizeof(site)), places};
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(row));
    for (size_t i = 0; i < result->drawn.rows.count; i++) {
        const uh_timeline_row *drawn = uh_row_at(&result->drawn.rows, i);
        row packed = {*drawn, (int64_t)drawn->span_count,
                      uh_report_keep(report, pack(drawn, &named), g_free)};
        g_array_append_val(rows, packed);
    }
    result->sites = uh_report_rows(report, named.sites);
    result->rows = uh_report_rows(report, rows);
    return result;
}

const uh_query uh_query_sheet = {
    .name = "sheet",
    .summary = "Give a timeline with its spans packed",
    .parameters = uh_timeline_parameters,
    .fields = fields,
    .main_rows = "rows",
    .zones_only = true,
    .unlisted = true,
    .answer = answer,
};
