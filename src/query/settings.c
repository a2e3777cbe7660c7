#include "query/settings.h"

#include "format/kind_names.h"
#include "format/settings.h"
#include "query/caveats.h"
#include "query/units.h"

typedef struct setting_row {
    const char *kind;
    const char *name;
    int64_t value;
    const char *shown;
    const char *process;
    int64_t since_ns;
} setting_row;

typedef struct category_row {
    const char *name;
    bool on;
    int64_t sites;
} category_row;

const uh_field uh_setting_fields[] = {
    UH_FIELD(setting_row, kind, "kind", "setting", TEXT),
    UH_FIELD(setting_row, name, "name", "of", TEXT),
    UH_FIELD(setting_row, value, "value", nullptr, NUMBER),
    UH_FIELD(setting_row, shown, nullptr, "value", TEXT),
    UH_FIELD(setting_row, process, "process", "process", TEXT),
    UH_FIELD(setting_row, since_ns, "since_ns", "since", TIME),
    {0},
};

const uh_field uh_category_fields[] = {
    UH_FIELD(category_row, name, "name", "category", TEXT),
    UH_FIELD(category_row, on, "on", "on", FLAG),
    UH_FIELD(category_row, sites, "sites", "sites", COUNT),
    {0},
};

static bool hides(const uh_trace_setting *setting)
{
    return setting->kind == UH_SETTING_HIDDEN && setting->value > 0;
}

static const char *show_value(uh_report *report, const uh_trace_setting *setting)
{
    if (setting->kind == UH_SETTING_HIDDEN || setting->kind == UH_SETTING_LOG_OVER_BUDGET)
        return setting->value ? "yes" : "no";
    if (setting->kind == UH_SETTING_LOG_EVERY)
        return uh_report_text(report, "%s frame%s", uh_show_count(setting->value).text,
                              uh_plural(setting->value));
    return uh_report_text(report, "%s", uh_show_duration(setting->value).text);
}

uh_rows uh_list_settings(const uh_trace *trace, uh_report *report)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(setting_row));
    for (guint i = 0; i < trace->settings->len; i++) {
        const uh_trace_setting *setting = uh_setting_at(trace, i);
        if (setting->until_ns < UH_MAX_TIME || setting->value == UH_UNSET ||
            setting->kind == UH_SETTING_LOG_REQUEST)
            continue;
        setting_row row = {
            .kind = uh_setting_kind_names[setting->kind],
            .name = *setting->name ? setting->name : nullptr,
            .value = setting->value,
            .shown = show_value(report, setting),
            .process = uh_process_at(trace, setting->process)->os_id,
            .since_ns = setting->since_ns,
        };
        g_array_append_val(rows, row);
    }
    return uh_report_rows(report, rows);
}

/* A setting knows a category by only the start of a long name. */
static category_row *category_named(GTree *categories, const char *name)
{
    char *key = g_strndup(name, uh_text_start(name, UH_SETTING_NAME_MAX).size);
    category_row *row = g_tree_lookup(categories, key);
    if (row) {
        g_free(key);
        return row;
    }
    row = g_memdup2(&(category_row){.name = name, .on = true}, sizeof *row);
    g_tree_insert(categories, key, row);
    return row;
}

static int by_text(gconstpointer left, gconstpointer right, gpointer data [[maybe_unused]])
{
    return strcmp(left, right);
}

uh_rows uh_list_categories(const uh_trace *trace, uh_report *report)
{
    g_autoptr(GTree) categories = g_tree_new_full(by_text, nullptr, g_free, g_free);
    for (guint id = 1; id < trace->sites->len; id++) {
        if (*uh_site_at(trace, id)->category)
            category_named(categories, uh_site_at(trace, id)->category)->sites++;
    }
    for (guint i = 0; i < trace->settings->len; i++) {
        const uh_trace_setting *setting = uh_setting_at(trace, i);
        if (setting->kind == UH_SETTING_HIDDEN)
            category_named(categories, setting->name)->on &=
                !hides(setting) || setting->until_ns < UH_MAX_TIME;
    }
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(category_row));
    for (GTreeNode *node = g_tree_node_first(categories); node; node = g_tree_node_next(node))
        g_array_append_vals(rows, g_tree_node_value(node), 1);
    return uh_report_rows(report, rows);
}

void uh_warn_of_categories(const uh_question *question)
{
    const uh_trace *trace = question->trace;
    g_autofree bool *concerned = g_new0(bool, trace->processes->len);
    concerned[0] = true;
    for (guint id = 1; id < trace->tracks->len; id++)
        concerned[uh_track_at(trace, id)->process] |= question->tracks[id];

    guint found = 0;
    for (guint i = 0; i < trace->settings->len; i++) {
        uh_trace_setting setting = *uh_setting_at(trace, i);
        if (!hides(&setting) || !concerned[setting.process] ||
            !uh_setting_holds_in(&setting, question->request->window) ||
            ++found > UH_WARNINGS_OF_A_KIND)
            continue;
        uh_report_warn(
            question->report,
            "the category '%s' was off from %s to %s, so the time of its zones counts as "
            "that of the zones around them",
            setting.name, uh_show_time(setting.since_ns).text,
            setting.until_ns < UH_MAX_TIME ? uh_show_time(setting.until_ns).text : "the end");
    }
    if (found > UH_WARNINGS_OF_A_KIND)
        uh_report_warn(question->report, "a category was off %u more times",
                       found - UH_WARNINGS_OF_A_KIND);
}
