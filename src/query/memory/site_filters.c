/* The `memory-filters` query: filters to start a chart with, one for each file that allocates. */
#include "query/memory/site_rows.h"
#include "query/memory/stack_tree.h"
#include "query/rank.h"

typedef struct filter_row {
    const char *name;
    const char *filter;
    const char *chart;
    int64_t allocations;
    int64_t allocated_bytes;
} filter_row;

static const uh_field filter_fields[] = {
    UH_FIELD(filter_row, name, "name", nullptr, TEXT),
    UH_FIELD(filter_row, allocations, "allocations", "allocations", COUNT),
    UH_FIELD(filter_row, allocated_bytes, "allocated_bytes", "allocated", BYTES),
    UH_FIELD(filter_row, chart, "chart", "chart", TEXT),
    UH_FIELD(filter_row, filter, "filter", "filter", TEXT),
    {0},
};

static const uh_field fields[] = {{"filters", "", UH_FIELD_ROWS, false, 0, filter_fields}, {0}};

static filter_row row_of(uh_report *report, const uh_site_row *site)
{
    const uh_frame_name *name = &site->name;
    g_autoptr(GString) filter = g_string_new("site = ");
    g_autofree char *base = name->function ? nullptr : g_path_get_basename(name->place);
    g_autoptr(GString) label = g_string_new(base ? base : name->function);
    if (name->function) {
        uh_append_quoted(filter, name->function);
        g_string_append_c(filter, '@');
    }
    if (name->function && name->line == UH_ABSENT)
        g_string_append_c(filter, '_');
    else
        uh_append_quoted(filter, name->file);
    if (name->line != UH_ABSENT)
        g_string_append_printf(filter, ":%" G_GINT64_FORMAT, name->line);
    if (name->function && name->place)
        g_string_append_printf(label, " (%s)", name->place);

    g_autofree char *directory = g_path_get_dirname(name->file);
    return (filter_row){
        uh_report_text(report, "%s", label->str), uh_report_text(report, "%s", filter->str),
        uh_report_text(report, "%s", strcmp(directory, ".") ? directory : "root files"),
        site->allocations, site->of[UH_ALLOCATED]};
}

/* A directory gets a chart of its own only if it has several filters. */
static void gather_lone_ones(GArray *rows)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) shared = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < rows->len; i++) {
        gpointer chart = (gpointer)g_array_index(rows, filter_row, i).chart;
        if (!g_hash_table_add(seen, chart))
            g_hash_table_add(shared, chart);
    }
    for (guint i = 0; i < rows->len; i++) {
        filter_row *row = &g_array_index(rows, filter_row, i);
        if (!g_hash_table_contains(shared, row->chart))
            row->chart = "others";
    }
}

static uh_rows list_sites(const uh_survey *survey, uh_grouping grouping, const uh_ranking *ranking)
{
    return uh_list_sites(survey->question->report, uh_take_census(survey, grouping), grouping,
                         ranking);
}

static const void *answer(const uh_question *question, GError **error)
{
    const uh_request *request = question->request;
    uh_grouping grouping = UH_BY_FILE;
    const uh_ranking *ranking = uh_choose_ranking(request, uh_parameter_measure.name, false, error);
    if (!ranking || !uh_choose_grouping(request, &grouping, error))
        return nullptr;
    uh_survey *survey = uh_survey_new(question, error);
    if (!survey)
        return nullptr;
    uh_survey_prepare(survey, ranking->measure == UH_LIVE_AT_PEAK);
    uh_rows sites = list_sites(survey, grouping, ranking);
    if (!request->by && sites.count == 1)
        sites = list_sites(survey, UH_BY_NAME, ranking);

    GArray *rows = g_array_new(FALSE, FALSE, sizeof(filter_row));
    for (size_t i = 0; i < sites.count; i++) {
        filter_row row = row_of(question->report, uh_row_at(&sites, i));
        if (row.allocations >= request->count)
            g_array_append_val(rows, row);
    }
    if (!request->sort)
        uh_sort_descending(rows, offsetof(filter_row, allocations));
    gather_lone_ones(rows);
    uh_rows *result = uh_report_alloc(question->report, sizeof *result);
    *result = uh_report_rows(question->report, rows);
    return result;
}

static const uh_parameter by = {"by", "WHAT", "Make one for each file, function or line",
                                UH_PARAMETER_TEXT, offsetof(uh_request, by)};
static const uh_parameter least = {"min", "N", "Leave out those with fewer allocations than this",
                                   UH_PARAMETER_COUNT, offsetof(uh_request, count)};

const uh_query uh_query_memory_filters = {
    .name = "memory-filters",
    .summary = "Make a filter for each file that allocates",
    .parameters =
        (const uh_parameter *const[]){&by, &least, &uh_parameter_measure, &uh_parameter_filter,
                                      &uh_parameter_zones, &uh_parameter_from, &uh_parameter_to,
                                      &uh_parameter_thread, &uh_parameter_track, &uh_parameter_top,
                                      nullptr},
    .fields = fields,
    .main_rows = "filters",
    .unlisted = true,
    .answer = answer,
};
