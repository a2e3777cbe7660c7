#include "query/memory/site_rows.h"

#include "query/whereabouts.h"

#include <math.h>

#define NAME_COLUMNS(heading)                                                                      \
    UH_FIELD(uh_site_row, name.place, nullptr, "site", TEXT),                                      \
        UH_FIELD(uh_site_row, name.function, nullptr, heading, TEXT)

const uh_field uh_site_fields[] = {
    UH_FRAME_NAME_FIELDS(uh_site_row),
    UH_FIELD(uh_site_row, share, nullptr, " share", TEXT),
    UH_FIELD(uh_site_row, bytes, "bytes", "bytes", BYTES),
    UH_FIELD(uh_site_row, error_bytes, "error_bytes", nullptr, BYTES),
    UH_FIELD(uh_site_row, shown_error, nullptr, "+/-", BYTES),
    UH_FIELD(uh_site_row, count, "count", "blocks", COUNT),
    UH_FIELD(uh_site_row, allocations, "allocations", nullptr, COUNT),
    UH_FIELD(uh_site_row, of[UH_ALLOCATED], "allocated_bytes", nullptr, BYTES),
    UH_FIELD(uh_site_row, of[UH_LIVE_AT_END], "live_bytes", nullptr, BYTES),
    UH_FIELD(uh_site_row, of[UH_LIVE_AT_PEAK], "peak_bytes", nullptr, BYTES),
    UH_FIELD(uh_site_row, of[UH_SHORT_LIVED], "churn_bytes", nullptr, BYTES),
    UH_FIELD(uh_site_row, change_bytes, "change_bytes", nullptr, BYTES),
    UH_FIELD(uh_site_row, beside[UH_ALLOCATED], nullptr, "allocated", BYTES),
    UH_FIELD(uh_site_row, beside[UH_LIVE_AT_START], nullptr, "live at\nstart", BYTES),
    UH_FIELD(uh_site_row, beside[UH_LIVE_AT_PEAK], nullptr, "live at\npeak", BYTES),
    UH_FIELD(uh_site_row, beside[UH_LIVE_AT_END], nullptr, "live at\nend", BYTES),
    NAME_COLUMNS("function"),
    {0},
};

const uh_field uh_growing_fields[] = {
    UH_FRAME_NAME_FIELDS(uh_site_row),
    UH_FIELD(uh_site_row, bytes, "growth_bytes", "steady\ngrowth", BYTES),
    UH_FIELD(uh_site_row, of[UH_LIVE_AT_PEAK], "peak_bytes", "live at\npeak", BYTES),
    UH_FIELD(uh_site_row, of[UH_LIVE_AT_END], "live_bytes", "live at\nend", BYTES),
    UH_FIELD(uh_site_row, of[UH_ALLOCATED], "allocated_bytes", "allocated", BYTES),
    NAME_COLUMNS("keeps growing"),
    {0},
};

uh_frame_name uh_name_frame(uh_report *report, const uh_source_site *frame, uh_grouping grouping)
{
    if (grouping == UH_BY_FILE)
        return (uh_frame_name){nullptr, frame->file, UH_ABSENT, *frame->file ? frame->file : "??"};
    if (grouping == UH_BY_NAME)
        return (uh_frame_name){frame->name, frame->file, UH_ABSENT, nullptr};
    /* Code without debugging information has a module in place of a file, and no line. */
    const char *slash = strrchr(frame->file, '/');
    const char *place = frame->line == 0 && slash ? slash + 1 : uh_place_of(report, frame).text;
    return (uh_frame_name){frame->name, frame->file, frame->line, place};
}

static uh_site_row row_of(uh_report *report, const uh_census *census, uh_grouping grouping,
                          guint site)
{
    const uh_amount *of = census->tallies[site].of;
    uh_site_row row = {
        .name = uh_name_frame(report, g_ptr_array_index(census->sites, site), grouping),
        .allocations = uh_whole(of[UH_ALLOCATED].recorded),
    };
    for (uh_measure measure = 0; measure < UH_MEASURES; measure++) {
        row.of[measure] = uh_whole(of[measure].estimate.bytes);
        row.beside[measure] = row.of[measure] ? row.of[measure] : UH_ABSENT;
    }
    row.change_bytes = row.of[UH_LIVE_AT_END] - row.of[UH_LIVE_AT_START];
    return row;
}

static int by_rank(gconstpointer left, gconstpointer right)
{
    const uh_site_row *a = left;
    const uh_site_row *b = right;
    int order = uh_order(b->rank, a->rank);
    order = order ? order : g_strcmp0(a->name.function, b->name.function);
    order = order ? order : strcmp(a->name.file, b->name.file);
    return order ? order : uh_order(a->name.line, b->name.line);
}

static uh_rows in_order(uh_report *report, GArray *rows)
{
    g_array_sort(rows, by_rank);
    return uh_report_rows(report, rows);
}

static void rank_by_amount(uh_site_row *row, uh_report *report, const uh_ranking *ranking,
                           uh_amount amount, uh_estimate total)
{
    row->bytes = row->of[ranking->measure];
    row->count = uh_whole(amount.estimate.count);
    row->error_bytes = uh_error_of(amount);
    row->rank = ranking->by_count ? row->count : row->bytes;
    row->beside[ranking->measure] = UH_ABSENT;
    double whole = ranking->by_count ? total.count : total.bytes;
    row->share =
        uh_report_text(report, "%5.1f%%", 100 * fmin((double)row->rank / fmax(whole, 1), 1));
}

/* What is live at both times cancels out, so the error given is at least the true one. */
static void rank_by_change(uh_site_row *row, const uh_amount *of)
{
    uh_amount both = of[UH_LIVE_AT_END];
    uh_add_amount(&both, of[UH_LIVE_AT_START], 1);
    row->bytes = row->change_bytes;
    row->count =
        uh_whole(of[UH_LIVE_AT_END].estimate.count) - uh_whole(of[UH_LIVE_AT_START].estimate.count);
    row->error_bytes = uh_error_of(both);
    row->rank = ABS(row->bytes);
}

uh_rows uh_list_sites(uh_report *report, const uh_census *census, uh_grouping grouping,
                      const uh_ranking *ranking)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uh_site_row));
    for (guint site = 0; site < census->sites->len; site++) {
        const uh_amount *of = census->tallies[site].of;
        uh_site_row row = row_of(report, census, grouping, site);
        if (ranking->by_change)
            rank_by_change(&row, of);
        else
            rank_by_amount(&row, report, ranking, of[ranking->measure],
                           census->total[ranking->measure].estimate);
        row.shown_error = row.error_bytes ? row.error_bytes : UH_ABSENT;
        if (ranking->by_change ? row.bytes != 0 : of[ranking->measure].recorded > 0)
            g_array_append_val(rows, row);
    }
    return in_order(report, rows);
}

uh_rows uh_list_growing(uh_report *report, const uh_census *census, uh_grouping grouping)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(uh_site_row));
    for (guint site = 0; site < census->sites->len; site++) {
        int64_t growth = uh_whole(uh_growth_of(census, &census->tallies[site]));
        if (growth == 0)
            continue;
        uh_site_row row = row_of(report, census, grouping, site);
        row.rank = row.bytes = growth;
        g_array_append_val(rows, row);
    }
    return in_order(report, rows);
}
