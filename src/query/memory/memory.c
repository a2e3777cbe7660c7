/* The `memory` query: what was allocated, by whom, and how long it lived. */
#include "query/memory/site_rows.h"
#include "query/units.h"

typedef struct class_row {
    const char *label;
    int64_t least;
    int64_t most;
    bool is_freed;
    int64_t allocations;
    int64_t count;
    int64_t bytes;
} class_row;

typedef struct total {
    int64_t allocations;
    int64_t bytes;
    int64_t error_bytes;
    const char *text;
} total;

typedef struct memory {
    total of[UH_MEASURES];
    int64_t frees;
    int64_t promotions;
    int64_t count;
    int64_t peak_ns;
    int64_t change_bytes;
    bool sampled;
    const char *events;
    const char *ranked_by;
    const char *sort;
    uh_rows sites;
    uh_rows growing;
    uh_rows sizes;
    uh_rows lifetimes;
} memory;

#define CLASS_FIELDS                                                                               \
    UH_FIELD(class_row, allocations, "allocations", nullptr, COUNT),                               \
        UH_FIELD(class_row, count, "count", "blocks", COUNT),                                      \
        UH_FIELD(class_row, bytes, "bytes", "bytes", BYTES)

static const uh_field size_fields[] = {
    UH_FIELD(class_row, least, "least_bytes", nullptr, BYTES),
    UH_FIELD(class_row, most, "most_bytes", "size up to", BYTES),
    CLASS_FIELDS,
    UH_FIELD(class_row, bytes, nullptr, "", BAR),
    {0},
};

static const uh_field lifetime_fields[] = {
    UH_FIELD(class_row, label, nullptr, "lifetime", TEXT),
    UH_FIELD(class_row, is_freed, "freed", nullptr, FLAG),
    UH_FIELD(class_row, least, "least_ns", nullptr, DURATION),
    UH_FIELD(class_row, most, "most_ns", nullptr, DURATION),
    CLASS_FIELDS,
    UH_FIELD(class_row, bytes, nullptr, "", BAR),
    {0},
};

#define TOTAL_FIELDS(measure, key, heading)                                                        \
    UH_FIELD(memory, of[measure].bytes, key "_bytes", nullptr, BYTES),                             \
        UH_FIELD(memory, of[measure].error_bytes, key "_error_bytes", nullptr, BYTES),             \
        UH_FIELD(memory, of[measure].text, nullptr, heading, TEXT)

static const uh_field fields[] = {
    UH_FIELD(memory, of[UH_ALLOCATED].allocations, "allocations", nullptr, COUNT),
    UH_FIELD(memory, frees, "frees", nullptr, COUNT),
    UH_FIELD(memory, promotions, "promotions", nullptr, COUNT),
    UH_FIELD(memory, of[UH_LIVE_AT_END].allocations, "live_allocations", nullptr, COUNT),
    UH_FIELD(memory, count, "count", nullptr, COUNT),
    TOTAL_FIELDS(UH_ALLOCATED, "allocated", "allocated"),
    TOTAL_FIELDS(UH_SHORT_LIVED, "churn", "short-lived"),
    TOTAL_FIELDS(UH_LIVE_AT_START, "start", "live at the start"),
    TOTAL_FIELDS(UH_LIVE_AT_PEAK, "peak", "live at the peak"),
    TOTAL_FIELDS(UH_LIVE_AT_END, "live", "live at the end"),
    UH_FIELD(memory, peak_ns, "peak_ns", nullptr, TIME),
    UH_FIELD(memory, change_bytes, "change_bytes", nullptr, BYTES),
    UH_FIELD(memory, sampled, "sampled", nullptr, FLAG),
    UH_FIELD(memory, events, nullptr, "recorded", TEXT),
    UH_FIELD(memory, sort, "sort", nullptr, TEXT),
    UH_FIELD(memory, ranked_by, nullptr, "sites ranked by", TEXT),
    UH_NESTED(memory, sites, "sites", "", ROWS, uh_site_fields),
    UH_NESTED(memory, growing, "growing", "", ROWS, uh_growing_fields),
    UH_NESTED(memory, sizes, "sizes", "", ALL_ROWS, size_fields),
    UH_NESTED(memory, lifetimes, "lifetimes", "", ALL_ROWS, lifetime_fields),
    {0},
};

static void add_class(GArray *rows, class_row row, uh_amount amount)
{
    row.allocations = uh_whole(amount.recorded);
    row.count = uh_whole(amount.estimate.count);
    row.bytes = uh_whole(amount.estimate.bytes);
    if (row.allocations > 0)
        g_array_append_val(rows, row);
}

static GArray *list_sizes(const uh_census *census)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(class_row));
    uint64_t least = 0;
    for (size_t class = 0; class < UH_SIZE_CLASSES; class++) {
        uint64_t most = MIN(UINT64_C(1) << class, (uint64_t)INT64_MAX);
        add_class(rows, (class_row){.least = (int64_t)least, .most = (int64_t)most},
                  census->sizes[class]);
        least = most + 1;
    }
    return rows;
}

static GArray *list_lifetimes(uh_report *report, const uh_census *census)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(class_row));
    int64_t least = 0;
    for (size_t class = 0; class < UH_TIMED_CLASSES; class++) {
        int64_t limit = uh_lifetime_limit(class);
        const char *label = uh_report_text(report, "under %s", uh_show_duration(limit).text);
        add_class(rows, (class_row){label, least, limit - 1, .is_freed = true},
                  census->lifetimes[class]);
        least = limit;
    }
    add_class(rows, (class_row){"longer", least, UH_ABSENT, .is_freed = true},
              census->lifetimes[UH_TIMED_CLASSES]);
    add_class(rows, (class_row){"still live", UH_ABSENT, UH_ABSENT, .is_freed = false},
              census->lifetimes[UH_STILL_LIVE]);
    return rows;
}

static total total_of(uh_report *report, uh_amount amount, const char *remark)
{
    total t = {uh_whole(amount.recorded), uh_whole(amount.estimate.bytes),
               .error_bytes = uh_error_of(amount)};
    int64_t count = uh_whole(amount.estimate.count);
    t.text = uh_report_text(
        report, "%s%s%s in %s%s block%s%s", uh_show_bytes(t.bytes).text,
        t.error_bytes ? " +/- " : "", t.error_bytes ? uh_show_bytes(t.error_bytes).text : "",
        t.error_bytes ? "about " : "", uh_show_count(count).text, uh_plural(count), remark);
    return t;
}

static void add_totals(memory *result, const uh_survey *survey, const uh_census *census)
{
    uh_report *report = survey->question->report;
    const char *remarks[UH_MEASURES] = {
        [UH_LIVE_AT_PEAK] =
            uh_report_text(report, ", at %s%s", uh_show_time(survey->peak.time_ns).text,
                           survey->peak_is_own ? "" : ", the peak without a filter"),
        [UH_SHORT_LIVED] =
            uh_report_text(report, ", freed within %s",
                           uh_show_duration(uh_short_life(survey->question->request)).text),
    };
    for (uh_measure measure = 0; measure < UH_MEASURES; measure++) {
        result->of[measure] =
            total_of(report, census->total[measure], remarks[measure] ? remarks[measure] : "");
        result->sampled |= result->of[measure].error_bytes > 0;
    }
    if (survey->window.from_ns == 0)
        result->of[UH_LIVE_AT_START].text = nullptr;
    result->frees = uh_max(census->frees, 0);
    result->promotions = uh_max(census->promotions, 0);
    result->count = uh_whole(census->total[UH_ALLOCATED].estimate.count);
    result->peak_ns = survey->peak.time_ns;
    result->change_bytes = result->of[UH_LIVE_AT_END].bytes - result->of[UH_LIVE_AT_START].bytes;

    int64_t allocations = result->of[UH_ALLOCATED].allocations;
    result->events = uh_report_text(
        report, "%s allocation%s, %s free%s, %s promotion%s%s", uh_show_count(allocations).text,
        uh_plural(allocations), uh_show_count(result->frees).text, uh_plural(result->frees),
        uh_show_count(result->promotions).text, uh_plural(result->promotions),
        result->sampled ? "; sampled, so +/- holds 19 times in 20" : "");
}

static void append_first(GString *out, const char *lead, const uh_rows *rows)
{
    if (rows->count == 0)
        return;
    const uh_frame_name *name = &((const uh_site_row *)uh_row_at(rows, 0))->name;
    g_string_append_printf(out, "%s%s", lead, name->function ? name->function : name->place);
    if (name->function && name->place)
        g_string_append_printf(out, " (%s)", name->place);
}

static const char *headline(uh_report *report, const memory *result, const uh_ranking *ranking)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    int64_t change = result->change_bytes;
    if (ranking->by_change)
        g_string_printf(out, "Live bytes %s by %s", change < 0 ? "fell" : "rose",
                        uh_show_bytes(ABS(change)).text);
    else if (ranking->by_count)
        g_string_printf(out, "%s block%s allocated", uh_show_count(result->count).text,
                        uh_plural(result->count));
    else
        g_string_printf(out, "%s %s", uh_show_bytes(result->of[ranking->measure].bytes).text,
                        ranking->phrase);
    append_first(out, ranking->by_change ? "; the greatest change is in " : ", the most in ",
                 &result->sites);
    append_first(out, "; live bytes keep growing in ", &result->growing);
    return uh_report_text(report, "%s", out->str);
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_report *report = question->report;
    uh_grouping grouping = UH_BY_PLACE;
    const uh_ranking *ranking = uh_choose_ranking(question->request, "sort", true, error);
    if (!ranking || !uh_choose_grouping(question->request, &grouping, error))
        return nullptr;
    uh_survey *survey = uh_survey_new(question, error);
    if (!survey)
        return nullptr;
    uh_survey_prepare(survey, true);
    const uh_census *census = uh_take_census(survey, grouping);

    memory *result = uh_report_alloc(report, sizeof *result);
    add_totals(result, survey, census);
    result->sort = ranking->name;
    result->ranked_by =
        ranking->by_change ? "change in live bytes"
                           : uh_report_text(report, "%s %s", ranking->by_count ? "blocks" : "bytes",
                                            ranking->phrase);
    result->sites = uh_list_sites(report, census, grouping, ranking);
    result->growing = uh_list_growing(report, census, grouping);
    result->sizes = uh_report_rows(report, list_sizes(census));
    result->lifetimes = uh_report_rows(report, list_lifetimes(report, census));
    report->headline = headline(report, result, ranking);
    return result;
}

static const uh_parameter sort = {
    "sort", "MEASURE", "Rank sites by allocated (the default), live, peak, count, churn or change",
    UH_PARAMETER_TEXT, offsetof(uh_request, sort)};
static const uh_parameter by = {"by", "WHAT",
                                "Tell sites apart by line (the default), function or file",
                                UH_PARAMETER_TEXT, offsetof(uh_request, by)};

const uh_query uh_query_memory = {
    .name = "memory",
    .summary = "Show what was allocated, where, for how long, and what keeps growing",
    .parameters =
        (const uh_parameter *const[]){&sort, &by, &uh_parameter_filter, &uh_parameter_zones,
                                      &uh_parameter_shorter, &uh_parameter_from, &uh_parameter_to,
                                      &uh_parameter_thread, &uh_parameter_track,
                                      &uh_parameter_table, &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "sites",
    .answer = answer,
};
