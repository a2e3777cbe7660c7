/* The `spikes` query: the frames that stand out, each with its causes, and those grouped. */
#include "query/rank.h"
#include "query/spikes/beside.h"
#include "query/spikes/narrate.h"
#include "query/trees/call_table.h"
#include "query/units.h"

#include <inttypes.h>

typedef struct spikes {
    uh_series_name series;
    int64_t frames;
    int64_t lost_ns;
    int64_t over_budget;
    uh_rows clusters;
    uh_rows spikes;
    uh_beside beside;
    uh_rows others;

    /* In words. */
    uh_rows told_clusters;
    uh_rows told_summary;
    uh_rows told_spikes;
    const char *summary[2];
} spikes;

static const uh_field fields[] = {
    UH_NESTED(spikes, series, "series", nullptr, GROUP, uh_series_fields),
    UH_FIELD(spikes, frames, "frames", nullptr, COUNT),
    UH_FIELD(spikes, lost_ns, "lost_ns", nullptr, DURATION),
    UH_FIELD(spikes, over_budget, "merely_over_budget", nullptr, COUNT),
    UH_NESTED(spikes, clusters, "clusters", nullptr, ROWS, uh_cluster_fields),
    UH_NESTED(spikes, spikes, "spikes", nullptr, ROWS, uh_spike_fields),
    UH_NESTED(spikes, beside.rows.nodes, "nodes", nullptr, ROWS, uh_beside_fields),
    UH_FIELD(spikes, told_clusters, nullptr, "", PROSE),
    UH_FIELD(spikes, told_summary, nullptr, "", PROSE),
    UH_FIELD(spikes, told_spikes, nullptr, "", PROSE),
    UH_NESTED(spikes, beside.rows.lines, nullptr, "", ROWS, uh_beside_fields),
    UH_NESTED(spikes, others, "other_series", "", ROWS, uh_series_fields),
    {0},
};

/* An unfinished frame lasted at least as long as is known, and so can be judged by that. But if the
 * program came to a proper end, the excess is only that of its shutting down. */
static bool only_shut_down(const uh_question *question, const uh_spike *spike)
{
    const uh_trace *trace = question->trace;
    if (!spike->frame.open || spike->lost_ns == spike->late_ns || !trace->finished || trace->signal)
        return false;
    uh_report_warn(question->report,
                   "frame %" PRId64
                   " is not counted as a spike, as it never ended; it had lasted %s",
                   spike->frame.number, uh_show_duration(spike->frame.duration_ns).text);
    return true;
}

/* The spikes among some frames, in order of time. */
static GArray *find_spikes(const uh_question *question, const uh_stage *stage, size_t first,
                           size_t end, int64_t *over_budget)
{
    g_autoptr(GArray) outliers =
        uh_find_outliers(question->trace, stage->series, first, end, over_budget);
    GArray *found = uh_explain(stage, outliers, question->report);
    guint kept = 0;
    for (guint i = 0; i < found->len; i++) {
        uh_spike spike = g_array_index(found, uh_spike, i);
        if (spike.lost_ns == 0)
            *over_budget += uh_is_over_budget(&spike.frame);
        else if (!only_shut_down(question, &spike))
            g_array_index(found, uh_spike, kept++) = spike;
    }
    return g_array_set_size(found, kept);
}

static const char *sum_up(const spikes *result, uh_report *report)
{
    int64_t count = (int64_t)result->spikes.count;
    g_autoptr(GString) text = g_string_new(count ? uh_show_count(count).text : "No");
    g_string_append_printf(text, " spike%s in %s frame%s of '%s' on %s", uh_plural(count),
                           uh_show_count(result->frames).text, uh_plural(result->frames),
                           result->series.name, result->series.track);
    if (count > 0)
        g_string_append_printf(text, ", %s lost", uh_show_duration(result->lost_ns).text);
    if (result->over_budget > 0)
        g_string_append_printf(text, "; %s %sframe%s over budget",
                               uh_show_count(result->over_budget).text, count ? "other " : "",
                               result->over_budget == 1 ? " was" : "s were");
    return uh_report_text(report, "%s", text->str);
}

static void list_spikes(spikes *result, GArray *found, uh_report *report)
{
    for (guint i = 0; i < found->len; i++)
        result->lost_ns = uh_add_capped(result->lost_ns, g_array_index(found, uh_spike, i).lost_ns);
    result->clusters = uh_report_rows(report, uh_cluster_spikes(found));
    uh_sort_descending(found, offsetof(uh_spike, lost_ns));
    result->spikes = uh_report_rows(report, found);
    result->told_spikes = uh_narrate_spikes(report, result->spikes);
}

static void survey(const uh_question *question, const uh_stage *stage, spikes *result)
{
    const uh_series *series = stage->series;
    result->frames = (int64_t)series->shown;
    list_spikes(result,
                find_spikes(question, stage, series->first_shown,
                            series->first_shown + series->shown, &result->over_budget),
                question->report);
    result->told_clusters = uh_narrate_clusters(question->report, result->clusters);
    result->summary[0] = sum_up(result, question->report);
    result->told_summary = uh_rows_over(result->summary, 1, 0);
}

static void inspect(const uh_question *question, const uh_stage *stage, spikes *result)
{
    uh_report *report = question->report;
    size_t number = (size_t)question->request->index;
    result->frames = 1;
    list_spikes(result, find_spikes(question, stage, number, number + 1, &result->over_budget),
                report);
    result->beside = uh_set_beside_typical(question, stage, number);
    report->main_rows = "nodes";
    if (result->spikes.count == 0)
        report->headline =
            uh_report_text(report, "Frame %zu at %s took %s, usually %s, and is no spike", number,
                           uh_show_time(result->beside.frame.start_ns).text,
                           uh_show_duration(result->beside.frame.duration_ns).text,
                           uh_show_duration(result->beside.typical_ns).text);
}

static void free_stage(gpointer stage)
{
    uh_stage_free(stage);
    g_free(stage);
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_report *report = question->report;
    uh_series *series = uh_report_alloc(report, sizeof *series);
    uh_heap_choice heaps;
    if (!uh_choose_heaps(question, &heaps, error) || !uh_find_series(question, series, error))
        return nullptr;
    if (question->request->index >= (int64_t)series->count) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "there is no frame %" PRId64 ": those of '%s' on %s are numbered from 0 to %zu",
                    question->request->index, series->name.name, series->name.track,
                    series->count - 1);
        return nullptr;
    }

    uh_stage *stage = uh_report_keep(report, g_new(uh_stage, 1), free_stage);
    *stage = uh_stage_new(question->trace, series, heaps);
    spikes *result = uh_report_alloc(report, sizeof *result);
    result->series = series->name;
    result->others = series->others;
    if (question->request->index >= 0)
        inspect(question, stage, result);
    else
        survey(question, stage, result);
    return result;
}

static const uh_parameter frame_index = {"index", "N",
                                         "Set this frame's tree beside the typical frame's",
                                         UH_PARAMETER_COUNT, offsetof(uh_request, index)};

const uh_query uh_query_spikes = {
    .name = "spikes",
    .summary = "Find the frames that stand out, and say why each was slow",
    .parameters =
        (const uh_parameter *const[]){
            &uh_parameter_frame, &uh_parameter_frame_depth, &uh_parameter_budget, &frame_index,
            &uh_parameter_from, &uh_parameter_to, &uh_parameter_thread, &uh_parameter_gpu,
            &uh_parameter_async, &uh_parameter_heap, &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "spikes",
    .answer = answer,
};
