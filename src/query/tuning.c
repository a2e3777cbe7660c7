#include "query/tuning.h"

#include "drain/host.h"
#include "query/units.h"

const uh_knob uh_knobs[UH_KNOBS] = {
    {"budget", "FRAME=MS", "Hold the frames of this name to a budget; 0 for none",
     .kind = UH_SETTING_BUDGET},
    {"off", "CATEGORY", "Leave out the zones of a category", UH_SETTING_HIDDEN, 1},
    {"on", "CATEGORY", "Record them again", UH_SETTING_HIDDEN, 0},
    {"log-over-budget", "on|off", "Whether to log frames that are over their budget",
     .kind = UH_SETTING_LOG_OVER_BUDGET},
    {"log-every", "N", "Log every Nth frame; 0 for none", .kind = UH_SETTING_LOG_EVERY},
    {"log-interval", "MS", "The least time between two entries of a thread",
     .kind = UH_SETTING_LOG_INTERVAL},
    {"min-duration", "MS", "Leave shorter zones out of a logged tree",
     .kind = UH_SETTING_MIN_DURATION},
    {"log-now", nullptr, "Log the frame that each thread is in", .kind = UH_SETTING_LOG_REQUEST},
};

/* ---- Changes ---- */

/* Returns NULL, or what the text should have been. */
static const char *read_value(uh_setting_kind kind, const char *text, int64_t *value)
{
    *value = UH_UNSET;
    if (strcmp(text, "default") == 0)
        return nullptr;
    if (kind == UH_SETTING_LOG_OVER_BUDGET) {
        *value = strcmp(text, "on") == 0;
        return *value || strcmp(text, "off") == 0 ? nullptr : "on, off or default";
    }
    if (kind == UH_SETTING_LOG_EVERY)
        return g_ascii_string_to_signed(text, 10, 0, UH_SETTING_MAX, value, nullptr)
                   ? nullptr
                   : "a whole number, 0 or more, or default";
    return uh_parse_duration(text, "ms", value) && *value <= UH_SETTING_MAX
               ? nullptr
               : "milliseconds, as in 16.6, a time with a unit up to 78h, or default";
}

/* Likewise. */
static const char *read_change(const uh_knob *knob, const char *text,
                               struct uh_setting_record *change)
{
    if (knob->kind == UH_SETTING_LOG_REQUEST) {
        change->value = uh_monotonic_ns() / 1000;
        return nullptr;
    }
    if (knob->kind == UH_SETTING_HIDDEN) {
        change->name = uh_text(text);
        change->value = knob->value;
        return *text ? nullptr : "the name of a category";
    }
    if (knob->kind != UH_SETTING_BUDGET)
        return read_value(knob->kind, text, &change->value);
    const char *sign = strrchr(text, '=');
    if (!sign)
        return "the name of a frame and its budget, as in main=16.6 or main=default";
    change->name = (uh_span){(const uint8_t *)text, (size_t)(sign - text)};
    return read_value(knob->kind, sign + 1, &change->value);
}

bool uh_knob_turn(const uh_knob *knob, const char *value, uh_settings *changes, GError **error)
{
    struct uh_setting_record change = {.kind = knob->kind};
    const char *wanted = read_change(knob, value, &change);
    if (wanted) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s needs %s, not '%s'",
                    knob->name, wanted, value);
        return false;
    }
    if (uh_settings_change(changes, &change))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "a program has room for only %d settings", UH_SETTING_SLOTS - 1);
    return false;
}

/* ---- The report ---- */

typedef struct named_row {
    const char *name;
    int64_t budget_ns;
    const char *budget;
    bool on;
} named_row;

typedef struct tuning {
    bool log_over_budget;
    int64_t log_every;
    const char *log_every_text;
    int64_t log_interval_ns;
    int64_t min_duration_ns;
    uh_rows budgets;
    uh_rows categories;
} tuning;

static const uh_field budget_fields[] = {
    UH_FIELD(named_row, name, "name", "frame", TEXT),
    UH_FIELD(named_row, budget_ns, "budget_ns", nullptr, DURATION),
    UH_FIELD(named_row, budget, nullptr, "budget", TEXT),
    {0},
};

static const uh_field category_fields[] = {
    UH_FIELD(named_row, name, "name", "category", TEXT),
    UH_FIELD(named_row, on, "on", "on", FLAG),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(tuning, log_over_budget, "log_over_budget", "log over budget", FLAG),
    UH_FIELD(tuning, log_every, "log_every", nullptr, COUNT),
    UH_FIELD(tuning, log_every_text, nullptr, "log every", TEXT),
    UH_FIELD(tuning, log_interval_ns, "log_interval_ns", "log interval", DURATION),
    UH_FIELD(tuning, min_duration_ns, "min_duration_ns", "min duration", DURATION),
    UH_NESTED(tuning, budgets, "budgets", "", ALL_ROWS, budget_fields),
    UH_NESTED(tuning, categories, "categories", "", ALL_ROWS, category_fields),
    {0},
};

const uh_query uh_query_tuning = {.name = "settings", .fields = fields};

static int by_name(gconstpointer left, gconstpointer right)
{
    return strcmp(((const named_row *)left)->name, ((const named_row *)right)->name);
}

static const char *show_budget(uh_report *report, int64_t ns)
{
    if (ns == UH_UNSET)
        return "as in the code";
    return ns == 0 ? "none" : uh_report_text(report, "%s", uh_show_duration(ns).text);
}

static uh_rows list_kind(uh_report *report, const uh_settings *settings, uh_setting_kind kind)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(named_row));
    for (uint32_t slot = 1, end = uh_settings_end(settings); slot < end; slot++) {
        uh_setting setting;
        if (!uh_settings_read(settings, slot, &setting) || setting.record.kind != kind)
            continue;
        int64_t value = setting.record.value;
        named_row row = {uh_report_bytes(report, setting.record.name),
                         value == UH_UNSET ? UH_ABSENT : value, show_budget(report, value),
                         value == UH_UNSET};
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, by_name);
    return uh_report_rows(report, rows);
}

static int64_t value_or(const uh_settings *settings, uh_setting_kind kind, int64_t fallback)
{
    int64_t value = uh_setting_value(settings, uh_setting_find(settings, kind, (uh_span){}));
    return value == UH_UNSET ? fallback : value;
}

static const tuning *describe(uh_report *report, const uh_settings *settings)
{
    int64_t every = value_or(settings, UH_SETTING_LOG_EVERY, 0);
    tuning *result = uh_report_alloc(report, sizeof *result);
    *result = (tuning){
        .log_over_budget = value_or(settings, UH_SETTING_LOG_OVER_BUDGET, 1) != 0,
        .log_every = every,
        .log_every_text = every ? uh_report_text(report, "%s frame%s", uh_show_count(every).text,
                                                 uh_plural(every))
                                : "off",
        .log_interval_ns = value_or(settings, UH_SETTING_LOG_INTERVAL, UH_DEFAULT_LOG_INTERVAL_NS),
        .min_duration_ns = value_or(settings, UH_SETTING_MIN_DURATION, UH_DEFAULT_MIN_DURATION_NS),
        .budgets = list_kind(report, settings, UH_SETTING_BUDGET),
        .categories = list_kind(report, settings, UH_SETTING_HIDDEN),
    };
    return result;
}

static bool has_all(const uh_settings *settings, const uh_settings *changes, GError **error)
{
    for (uint32_t slot = 1, end = uh_settings_end(changes); slot < end; slot++) {
        uh_setting change;
        if (uh_settings_read(changes, slot, &change) &&
            !uh_setting_find(settings, (uh_setting_kind)change.record.kind, change.record.name)) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                        "the program has not taken every change: it is ending, or has no room past "
                        "its %d settings",
                        UH_SETTING_SLOTS - 1);
            return false;
        }
    }
    return true;
}

uh_report *uh_tune(uh_tuner tuner, const uh_settings *changes, GError **error)
{
    uh_buffer records = {};
    uh_put_settings(&records, changes);
    g_autofree uh_settings *settings = g_new0(uh_settings, 1);
    bool is_done = tuner.exchange(tuner.context, uh_buffer_span(&records), settings, error) &&
                   has_all(settings, changes, error);
    uh_buffer_free(&records);
    if (!is_done)
        return nullptr;
    uh_report *report = uh_report_new();
    report->answer = describe(report, settings);
    return report;
}
